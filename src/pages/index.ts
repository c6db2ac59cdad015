import { Hono } from "hono";
import type { Engine } from "../engine/engine.ts";

export function buyerPages(_ready: () => Promise<Engine>): Hono {
  return new Hono();
}
