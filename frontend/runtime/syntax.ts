/** Reading a job's code on the server: what is wrong with it, and a copy that tells where it is. */

import { type AnyNode, type Node, parse } from "acorn";
import { full } from "acorn-walk";
import { quoteLine } from "./faults.ts";

const LOOPS = /^(While|DoWhile|For|ForIn|ForOf)Statement$/;

function treeOf(code: string): Node {
  return parse(code, { ecmaVersion: "latest", locations: true });
}

/** Why the code cannot run, or "". `engineError` is the engine's verdict on it, which has no line. */
export function objectionTo(code: string, engineError: string): string {
  if (!engineError && !code.includes("import")) return "";
  const advice = "A job is one plain script, with no import or export.";
  try {
    let line = 0;
    full(treeOf(code), (node) => line ||= node.type === "ImportExpression" ? node.loc!.start.line : 0);
    return line ? `${advice}\n  at ${quoteLine(code, line)}` : engineError;
  } catch (error) {
    const { message, loc } = error as SyntaxError & { loc?: { line: number } };
    const cause = /import|export/.test(message) ? advice : engineError || `SyntaxError: ${message}`;
    return loc ? `${cause}\n  at ${quoteLine(code, loc.line)}` : cause;
  }
}

function statementsOf(node: AnyNode): AnyNode[] {
  if (node.type === "SwitchCase") return node.consequent;
  return node.type === "Program" || node.type === "BlockStatement" ? node.body : [];
}

/** The code with a call to `__trace` before each statement and each turn of a loop, on the same lines. */
export function traced(code: string): string {
  const insertions: [number, string][] = [];
  const surround = (node: Node, before: string, after: string) => {
    // Inner nodes are visited first, so an outer opening goes ahead of theirs and its closing behind.
    insertions.unshift([node.start, before]);
    insertions.push([node.end, after]);
  };
  try {
    full(treeOf(code), (node) => {
      for (const statement of statementsOf(node)) {
        if ("directive" in statement) continue;
        const event = LOOPS.test(statement.type) ? ', "loop"' : "";
        insertions.push([statement.start, `;__trace(${statement.loc!.start.line}${event});`]);
      }
      if (LOOPS.test(node.type)) {
        surround((node as Node & { body: Node }).body, `{__trace(${node.loc!.start.line}, "turn");`, "}");
      } else if (node.type === "ArrowFunctionExpression" && node.expression) {
        surround(node.body, `(__trace(${node.body.loc!.start.line}), `, ")");
      }
    });
  } catch {
    // The engine knows syntax that the parser does not, and such code goes untraced.
    return code;
  }
  let result = "";
  let copied = 0;
  for (const [place, text] of insertions.sort(([a], [b]) => a - b)) {
    result += code.slice(copied, copied = place) + text;
  }
  return result + code.slice(copied);
}
