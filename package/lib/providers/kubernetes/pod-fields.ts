import type { Cluster } from './cluster.ts';

export const CLAIM_VOLUME = 'claim';

/** In a command or a variable, Kubernetes expands `$(NAME)` and reads `$$` as `$`. */
export const literal = (text: string): string => text.split('$').join('$$');

export const imageFields = ({ pushed }: Cluster, reference: string) => ({
  image: pushed.get(reference) ?? reference,
  imagePullPolicy: 'IfNotPresent',
});
