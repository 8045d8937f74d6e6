import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { PROJECT_ROOT } from '../create-world.ts';

export const CLUSTER = '/var/tmp/ai-sandbox-test/cluster';
export const CLUSTER_TOOL = join(PROJECT_ROOT, 'scripts/tools/test-cluster');
export const NODE_IP = '10.244.0.1';

/** The administrator's kubectl, which no test's wrapper or relay is in front of. */
export async function admin(args: string[], input?: object): Promise<string> {
  const options = { env: { KUBECONFIG: undefined }, input: input ? JSON.stringify(input) : '' };
  return (await execa(join(CLUSTER, 'bin/kubectl'), args, options)).stdout;
}

/** Copies an image from the test engine, unless the node has it, and waits until the node lists it. */
export async function loadImage(image: string): Promise<void> {
  const isListed = async () => (await admin(['get', 'nodes', '--output=jsonpath={..names}'])).includes(`${image}"`);
  if (await isListed()) return;
  await execa('bash', [
    '-o',
    'pipefail',
    '-c',
    'docker save "$0" | "$1" load "$2" /dev/stdin',
    image,
    CLUSTER_TOOL,
    CLUSTER,
  ]);
  for (const deadline = Date.now() + 120_000; !(await isListed()); await sleep(1000)) {
    if (Date.now() > deadline) throw new Error(`The node does not list ${image}.`);
  }
}
