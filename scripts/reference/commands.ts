import { type Argument, type Command, Help, type Option } from "commander";
import { declared, paragraphsOn } from "./compiler.js";
import { code, described, either, sentences, table } from "./markdown.js";
import { SOURCES } from "./tags.js";

function row(command: string, name: string, input: Argument | Option): string[] {
  const { description, argChoices, parseArg, defaultValue, defaultValueDescription } = input;
  const isRequired = "mandatory" in input ? input.mandatory : input.required;
  const [, meaning, stated] = /^(.*?)(?: \(default: (.*)\))?$/.exec(description) ?? [];
  const value = defaultValueDescription ?? defaultValue;
  return [
    code(name),
    argChoices ? either(argChoices.map(code)) : ((parseArg as { takes?: string })?.takes ?? ""),
    isRequired ? "required" : (stated ?? (value === undefined ? "" : code(value))),
    sentences(described(`${command} ${name}`, meaning)),
  ];
}

export async function commands(): Promise<string[]> {
  const files = SOURCES.filter(({ file }) => /^cli\/(?!main\.)[^/]+$/.test(file));
  const all: Command[] = await Promise.all(
    files.map(async ({ file }) => (await import(`../../src/${file}`)).command()),
  );
  return [
    "# Commands",
    "Each command lists its arguments and flags with `--help`, and exits with 1 on bad input. `agent-offers --version` prints the release.",
    ...all.flatMap((command, index) => {
      const name = command.name();
      return [
        `## agent-offers ${name}`,
        sentences(described(name, command.description())),
        code(`agent-offers ${new Help().commandUsage(command)}`),
        table(
          ["Argument or flag", "Takes", "Default", "Meaning"],
          [
            ...command.registeredArguments.map((argument) => row(name, argument.name(), argument)),
            ...command.options.map((option) => row(name, option.flags, option)),
          ],
        ),
        ...paragraphsOn(declared(files[index].file, "command")),
      ];
    }),
  ];
}
