import { expect, test } from "vitest";
import { describeUsing } from "../support/programs.ts";
import { project, thing } from "./project.ts";
import { screen } from "./screen.ts";

const waiting = (then = "true") =>
  `provisioner "local-exec" {\n command = "until test -f go; do sleep 0.05; done; ${then}"\n quiet = true\n}`;
const SLOW = thing("quick") + thing("slow", "input = terraform_data.quick.id", waiting());
const thenWait = (command) => ["sh", "-c", `trap : INT; ${command}; echo "status $?"; read -r _`];
const FOOTER = /Applying|creating {2}|━/;

describeUsing(["tmux"], "live progress", () => {
  test("shows done of total and what is running, and leaves only the plain lines behind", async () => {
    const [here, piped] = [project(SLOW), project({ "main.tf": SLOW, go: "" })];
    const terminal = screen(here.directory, thenWait("plumb apply"));
    await terminal.until(/Enter a value:$/);
    terminal.type("yes\r");
    await terminal.until(
      /\nApplying {2}━{10}─{10} {2}1 of 2 done {2}\d+s\n +[1-9]\d*s {2}creating +terraform_data\.slow$/,
    );
    here.write({ go: "" });
    await terminal.until(/status 0/);
    const applied = (text) =>
      text
        .slice(text.indexOf("terraform_data.quick: Creating"), text.indexOf("destroyed."))
        .replace(/after \d+s \[id=.*/g, "");
    const plain = piped.apply().stdout;
    expect(plain).not.toContain("\x1b");
    expect(plain).toContain("Creation complete");
    expect(applied(terminal.text())).toBe(applied(plain));
    expect(terminal.text()).not.toMatch(FOOTER);
  });

  test("fits a small terminal, counts failures, and is gone after an interrupt", async () => {
    const many = thing("a_name_that_is_too_long_for_this_terminal", "count = 8", waiting());
    const here = project(many + thing("bad", 'provisioner "local-exec" { command = "exit 1" }'));
    const terminal = screen(here.directory, thenWait("plumb apply -auto-approve"), { columns: 44, rows: 8 });
    await terminal.until(
      /Applying {2}1 of 9 done {2}1 failed {2}\d+s\n( +\d+s {2}creating +….*\]\n){4} +and 4 others$/,
    );
    terminal.type("\x03");
    await terminal.until(/Interrupt received/);
    here.write({ go: "" });
    await terminal.until(/status 1/);
    expect(terminal.text()).not.toMatch(FOOTER);
  });

  test.each(["plumb apply -auto-approve -no-color", "TERM=dumb plumb apply -auto-approve"])(
    "%s does not redraw",
    async (command) => {
      const here = project(SLOW);
      const terminal = screen(here.directory, thenWait(command));
      await terminal.until(/slow: Provisioning/);
      await new Promise((resolve) => setTimeout(resolve, 1000));
      expect(terminal.text()).not.toMatch(FOOTER);
      here.write({ go: "" });
      await terminal.until(/status 0/);
    },
  );
});
