/** Loaded when a volunteer stops, on a site that has the survey on. */

import { offerSurvey } from "./dialog.ts";

// A guest on someone else's page gives up quietly.
offerSurvey().catch(() => {});
