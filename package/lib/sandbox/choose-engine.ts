import { hasCode } from '../host/errors.ts';
import { chooseProvider, type ChainSettings, type ChosenProvider } from '../providers/chain.ts';
import { wantsAnotherEngine } from '../providers/install.ts';
import type { Limits } from '../providers/provider.ts';
import type { Context } from './context.ts';
import type { SandboxRecord } from './record.ts';

interface Options {
  /** False for a dry run, which starts no virtual machine and installs nothing. */
  mayAsk: boolean;
  limits?: Limits;
}

/** The engine for something new. On a machine with none, a user in a terminal is offered one. */
export async function chooseEngine(
  context: Context,
  settings: ChainSettings,
  options: Options,
): Promise<ChosenProvider> {
  try {
    return await choose(context, settings, options);
  } catch (error) {
    if (!hasCode(error, 'ENGINE_MISSING') || !options.mayAsk || !context.reporter.interactive) throw error;
    if (wantsAnotherEngine(context.host, settings)) throw error;
    const { offerEngine } = await import('./engine-setup.ts');
    if (!(await offerEngine(context))) throw error;
    return choose(context, settings, options);
  }
}

/** A sandbox stays on the engine that it was made on, whatever the settings say now. */
export const recordedEngine = (
  context: Context,
  { provider, engine, flags }: SandboxRecord,
  { vm }: ChainSettings,
  { mayAsk }: Options,
): Promise<ChosenProvider> => choose(context, { provider: [provider], engine, vm }, { mayAsk, limits: flags });

function choose({ host, reporter }: Context, { provider, engine, vm }: ChainSettings, { mayAsk, limits }: Options) {
  const startSize = { ...vm, cpu: limits?.cpu ?? vm?.cpu, memory: limits?.memoryGiB ?? vm?.memory };
  return chooseProvider(host, { provider, engine, vm, startSize }, reporter, { mayStart: mayAsk });
}
