import { expect } from "./bench.ts";
import { APPLY, type CanaryCheck, thing } from "./check.ts";

const CREATE_FIRST = "lifecycle { create_before_destroy = true }";

/** What an apply began for one resource, in order, as the plan's JSON would spell it. */
const actionsSeen = (output: string, name: string): string =>
  [...output.matchAll(new RegExp(`^terraform_data\\.${name}\\b.*?: (Creating|Destroying)\\.\\.\\.`, "gm"))]
    .map(([, word]) => (word === "Creating" ? "create" : "delete"))
    .join();

export const orderingChecks: readonly CanaryCheck[] = [
  {
    name: "replacement-order",
    promise: "Each replacement is planned and applied in its own order, whatever its siblings ask for",
    async run({ stage, plan, must }) {
      await stage({
        "main.tf":
          thing("report", 'triggers_replace = "old"') + thing("front", 'triggers_replace = "old"', CREATE_FIRST),
      });
      await must(...APPLY);
      const trigger = "triggers_replace = terraform_data.shared.id";
      await stage({ "main.tf": thing("shared") + thing("report", trigger) + thing("front", trigger, CREATE_FIRST) });
      const changes = await plan();
      const { output } = await must("apply", "tfplan");
      for (const [name, wanted] of [
        ["report", "delete,create"],
        ["front", "create,delete"],
      ] as const) {
        const planned = changes.get(`terraform_data.${name}`)?.actions.join();
        expect(planned === wanted, `${name} was planned as ${planned}, not ${wanted}`);
        expect(
          actionsSeen(output, name) === wanted,
          `${name} was planned as ${wanted}, and applied as ${actionsSeen(output, name)}`,
        );
      }
    },
  },
  {
    name: "no-false-cycle",
    promise: "A create-first resource can be removed while its dependency is replaced",
    async run({ stage, plan, must, stateList }) {
      await stage({
        "main.tf":
          thing("image", "triggers_replace = 1") + thing("server", "input = terraform_data.image.id", CREATE_FIRST),
      });
      await must(...APPLY);
      await stage({ "main.tf": thing("image", "triggers_replace = 2") });
      await plan();
      await must("apply", "tfplan");
      expect((await stateList()).join() === "terraform_data.image", "the removed resource is still in the state");
    },
  },
];
