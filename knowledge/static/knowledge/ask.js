// The form that asks a batch. Its address names the batch, and with no source ticked it asks them all.

document.addEventListener("form:sending", ({ target, detail: { body } }) => {
  if (target.id !== "ask-batch") return;
  delete body.batch_id;
  if (!body.source_ids?.length) delete body.source_ids;
});
