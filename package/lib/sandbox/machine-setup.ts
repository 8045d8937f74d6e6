import { SandboxError } from '../host/errors.ts';
import { chooseProvider, isEngineRefusal, type ChosenProvider } from '../providers/chain.ts';
import {
  baseBuilderInstallation,
  engineInstallation,
  hasInstallableEngine,
  installAdvice,
  wantsAnotherEngine,
  type Installation,
} from '../providers/install.ts';
import type { Context } from './context.ts';
import { commandLines, offerInstallation } from './install.ts';
import { chainSettings, imageAtHand, orRefusal, readMachineSettings, type MachineSettings } from './machine.ts';

export interface SetupResult {
  /** Undefined while there is none that works. */
  engine: ChosenProvider | undefined;
  /** What was offered. */
  offer: { name: string; commands: string[]; installed: boolean } | undefined;
}

/** The `setup` command: finds an engine, or gets one. */
export async function setUpMachine(context: Context, { dryRun }: { dryRun: boolean }): Promise<SetupResult> {
  const { host, reporter } = context;
  const settings = await readMachineSettings(context);
  if (settings.configError) reporter.warn(`${settings.configError.message} Going on without that file.`);
  const find = () => orRefusal(() => chooseProvider(host, chainSettings(settings), reporter, { mayStart: !dryRun }));
  const offer = async (installation: Installation) => ({
    name: installation.name,
    commands: commandLines(context, installation),
    installed: !dryRun && (await offerInstallation(context, installation)),
  });

  const found = await find();
  if (found instanceof SandboxError) {
    const offered = await offer(remedyFor(context, settings, found));
    if (!offered.installed) return { engine: undefined, offer: offered };
    const engine = await find();
    if (engine instanceof SandboxError) throw withOwnFix(engine, 'The commands succeeded, but that was not enough. ');
    return { engine, offer: offered };
  }

  const builder = baseBuilderInstallation(host);
  if (!builder || (await orRefusal(() => imageAtHand(context, settings, found))))
    return { engine: found, offer: undefined };
  reporter.info(`With ${builder.name}, the base image can be made where no image registry is in reach.`);
  const offered = await orRefusal(() => offer(builder));
  if (!(offered instanceof SandboxError)) return { engine: found, offer: offered };
  // The engine works, and most machines can pull the base.
  reporter.warn([offered.message, offered.detail, offered.next].filter(Boolean).join('\n'));
  return { engine: found, offer: undefined };
}

/** The installation that would get past `refusal`. Throws if there is none. */
function remedyFor({ host, reporter }: Context, settings: MachineSettings, refusal: SandboxError): Installation {
  if (!isEngineRefusal(refusal)) throw refusal;
  if (hasInstallableEngine(host) || wantsAnotherEngine(host, chainSettings(settings))) throw withOwnFix(refusal);
  const installation = engineInstallation(host);
  const isMissing = refusal.code === 'ENGINE_MISSING';
  if (!installation) {
    throw isMissing
      ? new SandboxError(refusal.code, refusal.message, { next: installAdvice(host) })
      : withOwnFix(refusal);
  }
  const { message, next } = ownRefusal(refusal);
  if (isMissing) reporter.info('This machine has no container engine.');
  else reporter.warn([message, next, `Or use ${installation.name} instead.`].filter(Boolean).join('\n'));
  return installation;
}

/** The chain's advice leads back to `setup`; the engine's own does not. */
const ownRefusal = (refusal: SandboxError): SandboxError =>
  refusal.cause instanceof SandboxError ? refusal.cause : refusal;

const withOwnFix = (refusal: SandboxError, preface = ''): SandboxError =>
  new SandboxError(refusal.code, preface + refusal.message, { detail: refusal.detail, next: ownRefusal(refusal).next });
