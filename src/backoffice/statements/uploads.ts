import type { Engine } from "../../core/engine/engine.ts";
import { storable, timestamp } from "../../platform/database/table.ts";
import { PaidonceError } from "../../platform/errors.ts";
import { HOUR } from "../../platform/time.ts";

/** A file that an operator is previewing. It holds personal data, so it is kept only until it is imported. */
interface Upload {
  bank: string;
  file: Uint8Array;
}

/** Long enough to ask a colleague one of its questions. */
const KEPT_MS = HOUR;

export async function dropOldUploads({ db, clock }: Engine): Promise<void> {
  await db.query(`delete from paidonce.statement_uploads where uploaded_at < ${timestamp("$1")}`, [
    clock.now() - KEPT_MS,
  ]);
}

export async function keepUpload(engine: Engine, { bank, file }: Upload): Promise<string> {
  await dropOldUploads(engine);
  const id = engine.random(32);
  await engine.db.query(
    `insert into paidonce.statement_uploads (id, bank, file, uploaded_at) values ($1, $2, $3, ${timestamp("$4")})`,
    [id, bank, Buffer.from(file), engine.clock.now()],
  );
  return id;
}

export async function readUpload({ db }: Engine, id: string): Promise<Upload> {
  const [upload] = await db.query<Upload>("select bank, file from paidonce.statement_uploads where id = $1", [
    storable(id),
  ]);
  if (!upload) throw new PaidonceError("not_found", "This file has been imported, or was uploaded too long ago.");
  return upload;
}

export async function dropUpload({ db }: Engine, id: string): Promise<void> {
  await db.query("delete from paidonce.statement_uploads where id = $1", [id]);
}
