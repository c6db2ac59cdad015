import { GraphQLError } from "graphql";
import { z } from "zod";
import type { State } from "./state.ts";

/** What each resolver is given. */
export interface Context {
  state: State;
  scopes: string[];
}

export type Resolver = (args: unknown, context: Context) => unknown;

export const instant = z.iso.datetime({ offset: true }).transform(Date.parse);

export function refuse(message: string): never {
  throw new GraphQLError(message, { extensions: { code: "BAD_USER_INPUT" } });
}

/** The schema checks names and types. This checks the scope, and the values that a type can't. */
export function resolver<Args>(
  scope: string,
  args: z.ZodType<Args>,
  resolve: (state: State, args: Args) => unknown,
): Resolver {
  return (given, { state, scopes }) => {
    if (!scopes.includes(scope)) {
      throw new GraphQLError("Missing scopes", { extensions: { code: "FORBIDDEN", missingScopes: [scope] } });
    }
    const { data, error } = args.safeParse(given);
    if (error) refuse(`${error.issues[0]?.path.join(".")}: ${error.issues[0]?.message}`);
    return resolve(state, data);
  };
}
