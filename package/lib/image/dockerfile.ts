// A light reading of a Dockerfile: no variables and no heredocs. The engine remains the judge of what it means.

/** The images named by FROM, without the file's own stages. */
export function baseImages(dockerfile: string): string[] {
  const stages = new Set(['scratch']);
  const images = new Set<string>();
  for (const words of instructions(dockerfile, 'FROM')) {
    const [image, keyword, stage] = words.filter((word) => !word.startsWith('--'));
    if (keyword && keyword.toUpperCase() !== 'AS') continue;
    if (image && !image.includes('$') && !stages.has(image.toLowerCase())) images.add(image);
    if (stage) stages.add(stage.toLowerCase());
  }
  return [...images];
}

/** What COPY and ADD take from the build context. */
export const copiedPaths = (dockerfile: string): string[] =>
  instructions(dockerfile, 'COPY', 'ADD')
    .filter((words) => !words.some((word) => word.startsWith('--from=')))
    .flatMap((words) => words.filter((word) => !word.startsWith('--')).slice(0, -1));

export const declaredArgs = (dockerfile: string): string[] =>
  instructions(dockerfile, 'ARG').flatMap((words) => words.map((word) => word.replace(/=.*/, '')));

/** The words after each use of one of these keywords. The JSON form gives the same words as the plain one. */
function instructions(dockerfile: string, ...keywords: string[]): string[][] {
  const lines = dockerfile
    .replace(/^[ \t]*#.*\r?\n/gm, '')
    .replace(/\\[ \t]*\r?\n/g, '')
    .split('\n');
  return lines.flatMap((line) => {
    const [keyword = '', ...words] = [...line.matchAll(/"([^"]*)"|[^\s,[\]"]+/g)].map(
      ([word, quoted]) => quoted ?? word,
    );
    return keywords.includes(keyword.toUpperCase()) ? [words] : [];
  });
}
