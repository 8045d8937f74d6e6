import { SandboxError } from '../host/errors.ts';
import { style } from '../host/style.ts';
import { listed, printable } from '../host/text.ts';
import { setUpMachine } from '../sandbox/machine-setup.ts';
import type { Command } from './command.ts';

export const run: Command = async (input, context) => {
  const dryRun = input.has('dry-run');
  const { engine, offer } = await setUpMachine(context, { dryRun });
  const data = {
    ready: engine !== undefined,
    provider: engine?.provider.id ?? null,
    version: engine?.facts.version ?? null,
    installed: offer?.installed ? offer.name : null,
    commands: offer?.commands ?? [],
    dryRun,
  };
  if (dryRun && offer)
    return { data, text: `setup would install ${offer.name}. Nothing was changed.\n${listed(offer.commands)}` };
  if (!engine) {
    const next = 'To run those commands: ai sandbox setup --yes';
    return { data, errors: [new SandboxError('ENGINE_MISSING', 'No engine was installed.', { next })] };
  }
  const change = offer?.installed ? `Installed ${offer.name}.` : 'Nothing was installed.';
  const ready = `The engine is ready: ${engine.provider.id} ${printable(engine.facts.version)}.`;
  return { data, text: `${ready} ${change}\nNext, in a repository: ${style.cyan('ai sandbox create <branch>')}` };
};
