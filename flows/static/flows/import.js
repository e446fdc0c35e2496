// Sends the chosen file as the request's body, which is how the API takes a flow.

document.addEventListener("form:sending", ({ target, detail }) => {
  const [file] = target.querySelector("input[type=file]")?.files ?? [];
  if (file) detail.body = new Blob([file], { type: /\.json$/i.test(file.name) ? "application/json" : "application/yaml" });
});
