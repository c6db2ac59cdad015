/** Whether a customer may use one thing now, whoever took the money. */
export interface Entitlement {
  name: string;
  active: boolean;
  /** When it runs out unless it is renewed, or when it ended. Null for good. */
  until: string | null;
  /** What grants it for longest: `membership`, or the provider that sold it. */
  source: string;
}
