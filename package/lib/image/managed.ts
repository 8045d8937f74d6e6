import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { SandboxError } from '../host/errors.ts';
import type { Host } from '../host/paths.ts';
import { printable, sha256, shellWords } from '../host/text.ts';
import { extraCertificates } from './certificates.ts';
import { readNpmSettings } from './npm-settings.ts';
import type { ImageTool, ImageUser, Recipe } from './recipe.ts';
import { checkImageReference } from './reference.ts';

interface ManagedInput {
  host: Host;
  ids: ImageUser;
  tools: readonly ImageTool[];
  baseImage: string | undefined;
  packages: readonly string[];
}

const DEFAULT_BASE_IMAGE = 'node:24-trixie-slim';
const COPIED_TEMPLATES = ['install-packages.sh', 'install-tool.sh', 'add-user.sh', 'tmux.conf'];
/** `name[:architecture][=version]`. It cannot end in a dash, which tells apt to remove the package. */
const DEBIAN_PACKAGE = /^[a-z0-9][a-z0-9+.-]+(?::[a-z0-9]+)?(?:=[A-Za-z0-9.+~:-]+)?(?<!-)$/;

/** The generated recipe. Its parts go from the most widely shared to the least, for the sake of the layer cache. */
export function managedRecipe({ host, ids, tools, baseImage = DEFAULT_BASE_IMAGE, packages }: ManagedInput): Recipe {
  checkImageReference(baseImage, 'sandbox.baseImage');
  for (const name of packages) checkPackageName(name);
  const { npmrc, cafile } = readNpmSettings(host);
  const certificates = extraCertificates([host.env.NODE_EXTRA_CA_CERTS, host.env.SSL_CERT_FILE, cafile]);

  const part = (name: string, values: Record<string, string | number> = {}) =>
    readTemplate(host, `${name}.Dockerfile`).replace(/\{\{(\w+)\}\}/g, (_, key: string) => String(values[key]));
  const parts = [
    part('base', { baseImage }),
    certificates.length > 0 && part('certificates'),
    npmrc && part('registries'),
    part('npm'),
    ...tools.map(({ id, install }) => part('tool', { id: JSON.stringify(id), package: JSON.stringify(install.cmd) })),
    packages.length > 0 && part('packages', { packages: shellWords([...new Set(packages)].toSorted()) }),
    part('user', { uid: ids.uid, gid: ids.gid }),
  ];

  const files = Object.fromEntries(COPIED_TEMPLATES.map((name) => [name, readTemplate(host, name)]));
  if (npmrc) files.npmrc = npmrc;
  for (const pem of certificates) files[`certificates/${sha256(pem).slice(0, 16)}.crt`] = pem;
  return { dockerfile: parts.filter(Boolean).join('\n'), bases: [baseImage], args: {}, context: { files } };
}

/** A checkout on Windows may have CRLF, which sh cannot run. */
const readTemplate = ({ packageRoot }: Host, name: string): string =>
  readFileSync(join(packageRoot, 'templates/image', name), 'utf8').replaceAll('\r\n', '\n');

function checkPackageName(name: string): void {
  if (DEBIAN_PACKAGE.test(name)) return;
  throw new SandboxError('INVALID_PACKAGE', `sandbox.packages: "${printable(name)}" is not a Debian package name.`, {
    next: 'Give one package in each entry, as name or name=version, such as "libpq-dev".',
  });
}
