import { selectAgents } from '../../agent-clients/selection.ts';
import { defaultSettings } from '../../config/settings.ts';
import { SandboxError } from '../../host/errors.ts';
import { privateEnvironment } from '../environment.ts';
import { orRefusal } from '../machine.ts';
import { failed, ok, skipped, warning, type Check } from './check.ts';

/** Asks each agent what create would ask it. No key is tried against its service. */
export const checkLogins: Check = async ({ context: { host, signal }, config }) => {
  const agents = await orRefusal(() => selectAgents(host, config?.sandbox ?? defaultSettings()));
  if (agents instanceof SandboxError) return [skipped('that needs a valid config.')];
  const env = privateEnvironment(host, { agents, entries: config?.sandbox.env ?? [], inheritProxy: false });
  return Promise.all(
    agents.map(async ({ name, hooks }) => {
      const result = await hooks.prepare?.run({ host, env, signal });
      if (!result || result.status === 'ready') return ok(`${name} has what it needs to log in.`);
      return (result.status === 'fatal' ? failed : warning)(result.message, result.next);
    }),
  );
};
