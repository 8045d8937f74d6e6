import { SandboxError } from '../host/errors.ts';
import type { Host } from '../host/paths.ts';
import type { Reporter } from '../host/reporter.ts';
import type { EngineFacts, Provider, ProviderSettings } from './provider.ts';
import { DEFAULT_CHAIN, getProvider } from './registry.ts';

export interface ChainSettings extends ProviderSettings {
  /** The providers to try, in order. */
  provider: readonly string[] | undefined;
}

export interface ChosenProvider {
  provider: Provider;
  facts: EngineFacts;
}

/** Whether `error` says that an engine cannot be used, as opposed to a mistake that another engine would not cure. */
export const isEngineRefusal = (error: unknown): error is SandboxError =>
  error instanceof SandboxError && error.code.startsWith('ENGINE_');

const isInstalled = ({ code }: SandboxError): boolean => code !== 'ENGINE_MISSING';

/** The first provider whose engine answers. Only with `mayStart` can it start an engine's virtual machine. */
export async function chooseProvider(
  host: Host,
  { provider: chain, engine, vm, startSize }: ChainSettings,
  reporter: Reporter,
  { mayStart = false }: { mayStart?: boolean } = {},
): Promise<ChosenProvider> {
  const providers = [...new Set(chain?.length ? chain : DEFAULT_CHAIN)].map((id) =>
    getProvider(id, host, { engine, vm, startSize }),
  );
  const refusals: SandboxError[] = [];
  for (const provider of providers) {
    try {
      const facts = await provider.probe(mayStart ? reporter : undefined);
      for (const { message } of refusals.filter(isInstalled)) reporter.warn(`${message} Using ${provider.id} instead.`);
      return { provider, facts };
    } catch (error) {
      if (!isEngineRefusal(error)) throw error;
      refusals.push(error);
    }
  }
  throw allRefused(refusals);
}

function allRefused(refusals: SandboxError[]): SandboxError {
  const telling = refusals.find(isInstalled);
  const messages = refusals.map(({ message }) => message);
  const heading = messages.length > 1 ? ['No container engine can be used.'] : [];
  return new SandboxError(telling?.code ?? 'ENGINE_MISSING', [...heading, ...messages].join('\n  '), {
    detail: telling?.detail,
    next: telling?.next ? `${telling.next}\nOr get help with it: ai sandbox setup` : 'Get an engine: ai sandbox setup',
    cause: telling ?? refusals[0],
  });
}
