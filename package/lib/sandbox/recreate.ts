import { runHooks } from '../agent-clients/hooks.ts';
import { installPointer } from '../git/pointer.ts';
import type { ContainerInfo } from '../providers/provider.ts';
import { drawBlueprint, provideImage, type Blueprint } from './blueprint.ts';
import { boot } from './boot.ts';
import { recordedEngine } from './choose-engine.ts';
import { furnish, launch, prepareMounts } from './container.ts';
import { CANDIDATE_SUFFIX } from './names.ts';
import { containerRecord } from './plan.ts';
import type { Sandbox } from './sandbox.ts';
import { runSetup } from './setup.ts';
import { readWishes } from './wishes.ts';

/** The container that today's config asks for, with the flags that the sandbox was made with. */
export async function blueprintFor({ context, record }: Sandbox): Promise<Blueprint> {
  const buildProxy = record.flags.inheritBuildProxy ? 'if-set' : 'off';
  const wishes = await readWishes(context, record.repository, { buildProxy, mayAsk: true });
  return drawBlueprint(
    context,
    record,
    wishes,
    recordedEngine(context, record, wishes.config.sandbox, { mayAsk: true }),
  );
}

export const isOutdated = ({ record }: Sandbox, { spec }: Blueprint): boolean =>
  containerRecord(spec).digest !== record.container.digest;

/** Files, commits and agent homes are on the host, so they carry over. The old container stays until the new one works. */
export async function replaceContainer(
  sandbox: Sandbox,
  blueprint: Blueprint,
  old: ContainerInfo | undefined,
): Promise<void> {
  const { context, provider } = sandbox;
  const { agents, env, spec, config } = blueprint;
  const before = sandbox.record;
  await runHooks('prepare', agents, () => ({ host: context.host, env }), context.reporter);
  await provideImage(context, blueprint, { skipRefresh: true });
  await context.reporter.task(`Make a new container for ${before.branch}`, async () => {
    if (old) await provider.stop(old.id);
    // The record names the old container until the new one is ready, so a kill leaves only a stray to remove.
    const candidate = { ...blueprint, spec: { ...spec, name: `${spec.name}${CANDIDATE_SUFFIX}` } };
    try {
      await installPointer(sandbox.checkout);
      await prepareMounts(sandbox, blueprint);
      await launch(
        sandbox,
        candidate,
        (id) => (sandbox.record = { ...before, container: { ...containerRecord(spec), id } }),
      );
      await furnish(sandbox, blueprint);
    } catch (error) {
      sandbox.record = before;
      await provider.remove(candidate.spec.name);
      if (old?.running) await boot(sandbox, () => provider.start(old.id).then(() => old.id));
      throw error;
    }
    sandbox.save({ agents: agents.map(({ id }) => id), setup: 'pending' });
    if (old) await provider.remove(old.id);
    await provider.rename(candidate.spec.name, spec.name);
  });
  await runSetup(sandbox, config.sandbox.setup);
}
