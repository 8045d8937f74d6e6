import { readSettings, type Setting } from '../git/command.ts';
import { sanitizedGitconfig, type Gitconfig } from '../git/gitconfig.ts';
import type { Repository } from '../git/repository.ts';
import { allFinished } from '../host/errors.ts';
import { ensureImage } from '../image/ensure.ts';
import type { ImagePlan } from '../image/plan.ts';
import type { ChosenProvider } from '../providers/chain.ts';
import type { ContainerSpec, EngineFacts, Provider } from '../providers/provider.ts';
import type { Context } from './context.ts';
import { privateEnvironment } from './environment.ts';
import { planContainer } from './plan.ts';
import type { CreateFlags } from './record.ts';
import { imageFor, type Wishes } from './wishes.ts';

/** All that it takes to make a sandbox's container. Drawing it up changes nothing. */
export interface Blueprint extends Wishes {
  provider: Provider;
  engine: EngineFacts;
  image: ImagePlan;
  spec: ContainerSpec;
  /** Holds secrets. */
  env: Record<string, string>;
  gitSettings: Setting[];
  gitconfig: Gitconfig;
}

interface Subject {
  id: string;
  project: string;
  branch: string;
  repository: Repository;
  flags: CreateFlags;
}

export async function drawBlueprint(
  context: Context,
  subject: Subject,
  wishes: Wishes,
  choosing: Promise<ChosenProvider>,
): Promise<Blueprint> {
  const { host } = context;
  const { repository, flags } = subject;
  const { agents, config } = wishes;
  const [{ provider, facts: engine }, gitSettings] = await allFinished([choosing, readSettings(repository.commonDir)]);
  const env = privateEnvironment(host, { agents, entries: config.sandbox.env, inheritProxy: flags.inheritProxy });
  const image = imageFor(context, repository, wishes, engine);
  const spec = await planContainer(host, {
    ...subject,
    image: image.tag,
    user: engine.ids,
    limits: flags,
    agents,
    settings: config.sandbox,
  });
  const gitconfig = sanitizedGitconfig(host, repository.root, gitSettings);
  return { ...wishes, provider, engine, image, spec, env, gitSettings, gitconfig };
}

export const provideImage = (
  context: Context,
  { image, provider, buildProxy, engine, config }: Blueprint,
  { skipRefresh }: { skipRefresh: boolean },
) =>
  ensureImage(image, {
    ...context,
    store: provider.images,
    buildProxy,
    hostAlias: engine.hostAlias,
    refresh: { intervalDays: config.sandbox.refreshIntervalDays, skip: skipRefresh },
  });
