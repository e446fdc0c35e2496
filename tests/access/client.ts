// Compiled, and never run, by .ci/client-types. Each @ts-expect-error fails if the types are too loose to catch it.

import createClient from "openapi-fetch";
import type { components, paths } from "./loopwright";

type Schemas = components["schemas"];

const api = createClient<paths>();

export async function playOneStep(flow_id: string): Promise<Schemas["ExecutionInfo"] | null> {
  const { data, error } = await api.POST("/api/sessions", {
    params: { header: { "Idempotency-Key": "first" }, query: { wait: 60 } },
    body: { flow_id, topic: "Tea", budget: { calls: 10 } },
  });
  if (error) throw new Error(error.error.fields?.topic?.[0] ?? error.error.message);
  const played = await api.POST("/api/sessions/{session_id}/run-next-step", { params: { path: { session_id: data.id } } });
  return played.data?.execution_info ?? null;
}

export function badge({ flow_logic_applied: loop, is_finished }: Schemas["ExecutionInfo"]): string {
  return is_finished || loop.executed_loops === undefined ? "" : `${loop.executed_loops.toFixed()}/${loop.max_loops}`;
}

export function describe(event: Schemas["Event"]): string {
  switch (event.type) {
    case "token":
      // @ts-expect-error A live event has no number.
      event.seq;
      return event.text;
    case "step_completed":
      return `${event.seq.toFixed()} ${event.title}: ${event.output.trim()}`;
    case "loop_continue":
    case "loop_break":
      return event.executed_loops.toFixed();
    case "gate_opened":
      return event.decisions.join(" or ");
    case "final_plan":
      return event.plan;
    // @ts-expect-error There is no such event.
    case "loop_restart":
    default:
      return event.type;
  }
}

export const flow: Schemas["FlowRequest"] = {
  name: "Alone",
  roles: [{ name: "writer" }],
  steps: [{ speaker: "writer", context_scope: { last: 2 }, logic_config: { next_step_order: 1, max_loops: 3 } }],
};

// @ts-expect-error An edit names the revision that it was made on.
export const edit: Schemas["EditStepRequest"] = { goal: "Floods" };

// @ts-expect-error There is no such action.
export const control: Schemas["ControlRequest"] = { action: "stop" };
