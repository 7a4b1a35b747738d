import type { ActionJson } from "../../../formats/plan.ts";
import type { Action } from "../plan.ts";

export const actionsOf = (action: Action): ActionJson[] => {
  if (action === "delete-then-create") return ["delete", "create"];
  if (action === "create-then-forget") return ["create", "forget"];
  return action === "create-then-delete" ? ["create", "delete"] : [action];
};
