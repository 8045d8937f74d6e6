import { hasCode, SandboxError } from '../host/errors.ts';
import { containerRecord, planContainer } from './plan.ts';
import type { Sandbox } from './sandbox.ts';
import { imageFor, readWishes } from './wishes.ts';

/** Adopts the settings that need no new container. Returns a warning about the rest, or nothing. */
export async function compareConfig(sandbox: Sandbox): Promise<string> {
  const { context, record, settings: old } = sandbox;
  try {
    const wishes = await readWishes(context, record.repository, { buildProxy: 'off', mayAsk: false });
    const settings = wishes.config.sandbox;
    const { env, github, logins, registryAuth, verify } = settings;
    sandbox.adopt({ ...old, env, github, logins, registryAuth, verify });

    const { user } = record.container;
    const image = imageFor(context, record.repository, wishes, { ids: user }).tag;
    const spec = await planContainer(context.host, {
      ...record,
      image,
      user,
      limits: record.flags,
      agents: wishes.agents,
      settings,
    });
    if (containerRecord(spec).digest === record.container.digest) return '';
    const what = image === record.container.image ? 'mounts or variables' : 'image';
    return `The config now asks for a different container than ${record.branch} has (its ${what}). To apply it, keeping the worktree, commits and conversations but not volumes: ai sandbox start --recreate ${sandbox.ref}`;
  } catch (error) {
    if (!(error instanceof SandboxError)) throw error;
    const next = hasCode(error, 'UNTRUSTED') ? 'To review them: ai sandbox trust' : '';
    return `${error.message}\nThe sandbox keeps its earlier settings. ${next}`.trim();
  }
}
