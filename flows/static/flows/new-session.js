// Choosing another flow brings another cast without any typing, and a draft of the earlier form would no longer fit.

import { keepDraft } from "../web/js/drafts.js";

document.addEventListener("page:changed", () => document.querySelectorAll("#new-session[data-edited]").forEach(keepDraft));
