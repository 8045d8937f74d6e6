import { execa } from 'execa';
import { managedImage } from '../build-image.ts';
import { CLUSTER, CLUSTER_TOOL, loadImage } from './kubernetes-cluster.ts';

/** Starts the test cluster unless it runs, and gives it the managed image. */
export async function setUpKubernetes(): Promise<() => Promise<void>> {
  const wasDown = (await execa(CLUSTER_TOOL, ['status', CLUSTER], { reject: false })).failed;
  async function teardown(): Promise<void> {
    if (wasDown) await execa(CLUSTER_TOOL, ['down', CLUSTER]);
  }
  if (wasDown) await execa(CLUSTER_TOOL, ['up', CLUSTER]);
  try {
    await loadImage(await managedImage());
  } catch (error) {
    await teardown();
    throw error;
  }
  return teardown;
}
