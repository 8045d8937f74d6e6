/** The full name that Docker means by `reference`. Podman would search its registries for a short one, or ask. */
export function qualified(reference: string): string {
  const [first = '', ...rest] = reference.split('/');
  if (rest.length === 0) return `docker.io/library/${reference}`;
  return /^localhost$|[.:A-Z]/.test(first) ? reference : `docker.io/${reference}`;
}
