/** The form for a new job, and the page that shows a submitted job's code and settings. */

import { Editor } from "./editor.ts";
import { runWorkbench } from "./form.ts";
import { byId } from "./page.ts";
import { useLocalTimes } from "./times.ts";

document.querySelectorAll<HTMLFormElement>("#workbench, #settings").forEach(useLocalTimes);
if (byId("workbench")) runWorkbench(byId("workbench"));
else new Editor(byId("id_code"));
