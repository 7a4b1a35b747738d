import type { Diagnostic } from "../../base/diagnostic.ts";
import type { Address } from "../../language/addresses/address.ts";
import type { InvocationTrigger } from "./plan.ts";

export type Activity =
  "refresh" | "import" | "read" | "create" | "update" | "delete" | "open" | "renew" | "close" | "invoke";

/** The attribute that best identifies an object in a progress line. It is never a sensitive one. */
export type ObjectLabel = { readonly name: string; readonly value: string };

/** Only an action has a `trigger`. */
type Subject = {
  readonly address: Address;
  readonly deposed?: string | undefined;
  readonly trigger?: InvocationTrigger | undefined;
};

/** What happens during a run, for whoever shows progress. Errors are thrown or returned, never sent. */
export type RunEvent =
  | { readonly kind: "warning"; readonly diagnostic: Diagnostic }
  | (Subject & { readonly kind: "started"; readonly activity: Activity; readonly label: ObjectLabel | undefined })
  | (Subject & {
      readonly kind: "finished";
      readonly activity: Activity;
      readonly label: ObjectLabel | undefined;
      readonly failed: boolean;
      /** Why an action failed. */
      readonly error?: string | undefined;
    })
  | (Subject & { readonly kind: "action-output"; readonly line: string })
  /** An apply has put an imported object in the state. */
  | (Subject & { readonly kind: "imported"; readonly label: ObjectLabel | undefined })
  /** An ephemeral resource cannot be opened, because its configuration is not known yet. */
  | (Subject & { readonly kind: "postponed" })
  | (Subject & { readonly kind: "provisioning"; readonly provisioner: string })
  | (Subject & { readonly kind: "provisioned"; readonly provisioner: string; readonly failed: boolean })
  | (Subject & { readonly kind: "provisioner-output"; readonly provisioner: string; readonly line: string });

export type RunEventListener = (event: RunEvent) => void;
