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
import { writableFolders } from './mounts/sources.ts';
import { planContainer } from './plan.ts';
import type { CreateFlags } from './record.ts';
import { checkProvider, planSidecars, type Sidecars } from './services/plan.ts';
import { imageFor, type Wishes } from './wishes.ts';

/** All that it takes to make a sandbox's container. Drawing it up changes nothing. */
export interface Blueprint extends Wishes {
  provider: Provider;
  engine: EngineFacts;
  image: ImagePlan;
  spec: ContainerSpec;
  sidecars: Sidecars;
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
  const [sidecars, { provider, facts: engine }, gitSettings] = await allFinished([
    planSidecars(context, repository, config.sandbox, flags.network),
    choosing,
    readSettings(repository.commonDir),
  ]);
  await checkProvider(provider, sidecars);
  const writable = writableFolders({ host, repository, settings: config.sandbox });
  const env = privateEnvironment(host, {
    agents,
    entries: config.sandbox.env,
    inheritProxy: flags.inheritProxy,
    writable,
  });
  const image = imageFor(context, repository, wishes, engine);
  const spec = await planContainer(host, {
    ...subject,
    image: image.tag,
    user: engine.ids,
    limits: flags,
    agents,
    settings: config.sandbox,
    sidecars,
  });
  const gitconfig = sanitizedGitconfig(host, repository.root, gitSettings);
  return { ...wishes, provider, engine, image, spec, sidecars, env, gitSettings, gitconfig };
}

/** Gets the sandbox's image and the services'. The blueprint's services gain what their images declare. */
export async function provideImages(
  context: Context,
  blueprint: Blueprint,
  { skipRefresh }: { skipRefresh: boolean },
): Promise<void> {
  const { image, provider, buildProxy, engine, config, sidecars } = blueprint;
  const options = {
    ...context,
    store: provider.images,
    buildProxy,
    hostAlias: engine.hostAlias,
    refresh: { intervalDays: config.sandbox.refreshIntervalDays, skip: skipRefresh },
  };
  if (sidecars.services.length > 0) {
    const { provideServiceImages } = await import('./services/images.ts');
    sidecars.services = await provideServiceImages(sidecars.services, options);
  }
  await ensureImage(image, options);
}
