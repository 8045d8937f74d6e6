import { getNodeValue, type JSONPath, parseTree, printParseErrorCode, visit } from 'jsonc-parser';
import { printable } from '../host/text.ts';
import { invalidConfig, keyPath } from './errors.ts';

const MAX_DEPTH = 64;
const SYNTAX = { allowTrailingComma: true, allowEmptyContent: true };

// The offending text is never quoted: it may be a secret.
const PROBLEMS: Record<ReturnType<typeof printParseErrorCode>, string> = {
  InvalidSymbol: 'unexpected text; keys and strings need straight double quotes, and comments start with //',
  InvalidNumberFormat: 'this number is malformed',
  PropertyNameExpected: 'expected a key in double quotes',
  ValueExpected: 'expected a value',
  ColonExpected: 'expected a colon',
  CommaExpected: 'expected a comma before this',
  CloseBraceExpected: 'expected a closing }',
  CloseBracketExpected: 'expected a closing ]',
  EndOfFileExpected: 'expected the end of the file',
  InvalidCommentToken: 'this comment is malformed',
  UnexpectedEndOfComment: 'this comment is never closed',
  UnexpectedEndOfString: 'this string is not closed on its line',
  UnexpectedEndOfNumber: 'this number is incomplete',
  InvalidUnicode: 'this string has a malformed \\u escape; write a backslash as \\\\',
  InvalidEscapeCharacter: 'this string has an unknown escape; write a backslash as \\\\',
  InvalidCharacter: 'this string has a control character; write a tab as \\t',
  '<unknown ParseErrorCode>': 'this is not valid JSON',
};

/**
 * Parses JSON with comments and trailing commas; undefined if the text holds no value. A repeated key is refused at
 * and below the top-level keys in `ownKeys`.
 */
export function parseJsonc(text: string, file: string, ownKeys: readonly string[]): unknown {
  const refuse = (line: number, column: number, problem: string) =>
    invalidConfig(`${file}:${line + 1}:${column + 1}`, `${problem}.`);
  const keysByLevel: Set<string>[] = [];
  const open = (_offset: number, _length: number, line: number, column: number) => {
    if (keysByLevel.push(new Set()) > MAX_DEPTH) throw refuse(line, column, `nested deeper than ${MAX_DEPTH} levels`);
  };
  const close = () => void keysByLevel.pop();
  const noteKey = (key: string, line: number, column: number, parents: JSONPath) => {
    const keys = keysByLevel.at(-1);
    if (keys?.has(key) && ownKeys.includes(String(parents[0] ?? key))) {
      throw refuse(line, column, `${printable(keyPath([...parents, key]))} is set twice`);
    }
    keys?.add(key);
  };
  visit(
    text,
    {
      onObjectBegin: open,
      onArrayBegin: open,
      onObjectEnd: close,
      onArrayEnd: close,
      onObjectProperty: (key, _offset, _length, line, column, parents) => noteKey(key, line, column, parents()),
      onError(code, _offset, _length, line, column) {
        throw refuse(line, column, PROBLEMS[printParseErrorCode(code)]);
      },
    },
    SYNTAX,
  );
  const tree = parseTree(text, [], SYNTAX);
  // Unlike parse(), this makes objects with no prototype, so a key named __proto__ cannot smuggle settings in.
  return tree && getNodeValue(tree);
}
