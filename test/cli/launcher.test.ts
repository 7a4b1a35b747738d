import { expect, test } from "vitest";
import { PLUMB } from "../support/tools.ts";
import { project, thing } from "./project.ts";

test.each([["/etc/extra authorities.pem"], [undefined]])(
  "programs that plumb starts get its environment as it was, with NODE_EXTRA_CA_CERTS as %s",
  (NODE_EXTRA_CA_CERTS) => {
    const provisioner = 'provisioner "local-exec" {\n interpreter = ["env"]\n command = "--"\n}';
    const here = project(thing("a", provisioner), { NODE_EXTRA_CA_CERTS, "TF_VAR_with-dash": "kept" });
    const seen = here.other(PLUMB, "apply", "-auto-approve").match(/\S*(EXTRA_CA_CERTS|with-dash)=.*/g);
    const extra = NODE_EXTRA_CA_CERTS ? [`NODE_EXTRA_CA_CERTS=${NODE_EXTRA_CA_CERTS}`] : [];
    expect(seen.sort()).toEqual([...extra, "TF_VAR_with-dash=kept"]);
  },
);
