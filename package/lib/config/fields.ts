import * as v from 'valibot';

// Each message ends the sentence "<key> must be …".

export const text = (pattern: RegExp, expected: string) => v.pipe(v.string(expected), v.regex(pattern, expected));

export const setting = <Schema extends v.GenericSchema>(schema: Schema, description: string) =>
  v.pipe(v.nullish(schema), v.description(description));

export const oneOf = <const Names extends readonly string[]>(names: Names) =>
  v.picklist(names, `one of ${names.map((name) => `"${name}"`).join(', ')}`);

export const flag = v.boolean('true or false');
export const command = text(/^\s*[^\s\x00][^\x00]*$/, 'a command, such as "npm ci"');
export const anyPath = text(/^[^\x00-\x1f]+$/, 'a path');
export const relativePath = text(
  /^(?![/\\~]|[A-Za-z]:)(?!(.*[/\\])?\.\.([/\\]|$))[^\x00-\x1f]+$/,
  'a relative path with no ".." in it',
);
export const containerPath = text(
  /^(?!.*\/\.\.(\/|$))\/[^\x00-\x1f]+$/,
  'an absolute path in the container, with no ".." in it',
);
