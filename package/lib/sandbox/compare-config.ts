import { hasCode, SandboxError } from '../host/errors.ts';
import { containerRecord, planContainer } from './plan.ts';
import type { Sandbox } from './sandbox.ts';
import { planSidecars } from './services/plan.ts';
import { hasStack, networkOf } from './services/store.ts';
import { imageFor, readWishes } from './wishes.ts';

/** Adopts the settings that need no new container. Returns a warning about the rest, or nothing. */
export async function compareConfig(sandbox: Sandbox): Promise<string> {
  const { context, record, settings: old } = sandbox;
  try {
    const wishes = await readWishes(context, record.repository, { buildProxy: 'off', mayAsk: false });
    const settings = wishes.config.sandbox;
    const { env, github, logins, registryAuth, verify, idleMinutes } = settings;
    const sidecars = await planSidecars(context, record.repository, settings, record.flags.network);
    const network = { ...old.network, allow: settings.network.allow };
    const current = { ...old, env, github, logins, registryAuth, verify, idleMinutes, network };
    if (sandbox.hasLostSettings) context.reporter.warn(`${damage(sandbox)} They are taken from the config again.`);
    sandbox.adopt(sandbox.hasLostSettings ? settings : current);

    const { user } = record.container;
    const image = imageFor(context, record.repository, wishes, { ids: user }).tag;
    const spec = await planContainer(context.host, {
      ...record,
      image,
      user,
      limits: record.flags,
      agents: wishes.agents,
      settings,
      sidecars,
      isRemote: sandbox.isRemote,
    });
    if (containerRecord(spec).digest === record.container.digest) return '';
    const rest =
      hasStack(sandbox) || sidecars.services.length > 0 ? 'mounts, variables or services' : 'mounts or variables';
    const what =
      sidecars.network !== networkOf(sandbox) ? 'network' : image === record.container.image ? rest : 'image';
    return `The config now asks for a different container than ${record.branch} has (its ${what}). To apply it, keeping the worktree, commits, conversations and services' data but not sandbox.volumes: ai sandbox start --recreate ${sandbox.ref}`;
  } catch (error) {
    if (!(error instanceof SandboxError)) throw error;
    if (sandbox.hasLostSettings) {
      const message = `${damage(sandbox)} They cannot be taken from the config again. ${error.message}`;
      throw new SandboxError('SETTINGS_DAMAGED', message, { next: error.next, cause: error });
    }
    const next = hasCode(error, 'UNTRUSTED') ? 'To review them: ai sandbox trust' : '';
    return `${error.message}\nThe sandbox keeps its earlier settings. ${next}`.trim();
  }
}

const damage = ({ paths }: Sandbox) => `The sandbox's settings in ${paths.settings} are damaged.`;
