/** What happened in a step. */
import type { Engine, Vec3 } from "./engine.js";
import type { Behavior, Body, Character, Collider, Joint, Member } from "./members.js";

/** Two colliders in contact. An exit has the last values. */
export interface ContactEvent {
  a: Collider;
  b: Collider;
  point: Vec3;
  /** From b towards a. */
  normal: Vec3;
  /** Of approach; 0 except on entering. */
  speed: number;
  impulse: number;
}

export interface TriggerEvent {
  trigger: Collider;
  collider: Collider;
  /** The body of `collider`. */
  body: Body | null;
  point: Vec3;
}

export interface WorldEvents {
  /** Before each fixed step: the place for input and forces. */
  beforeStep: { dt: number };
  /** After each fixed step and its other events. */
  step: { dt: number };
  contactEnter: ContactEvent;
  contactStay: ContactEvent;
  contactExit: ContactEvent;
  triggerEnter: TriggerEvent;
  triggerStay: TriggerEvent;
  triggerExit: TriggerEvent;
  jointBreak: { joint: Joint; point: Vec3; impulse: number };
  jump: { character: Character };
  land: { character: Character; speed: number };
  /** A trigger action fired, as `body` entered its trigger. */
  action: { action: Behavior; body: Body };
}

export type EventName = keyof WorldEvents;
export type Occurrence = { [N in EventName]: [N, WorldEvents[N]] }[EventName];

/** In the order of `VeloraEventType`. */
export const ENGINE_EVENTS = [
  ...(["contactEnter", "contactStay", "contactExit", "triggerEnter", "triggerStay", "triggerExit"] as const),
  ...(["jointBreak", "jump", "land", "action"] as const),
];

const BATCH = 64;

/** Takes all of the engine's events. */
export function takeEvents(engine: Engine, members: Map<number, Member>): Occurrence[] {
  const read = (at: number): Occurrence => {
    const name = ENGINE_EVENTS[engine.int(at + 64)];
    const [a, b] = [members.get(engine.int(at + 68)), members.get(engine.int(at + 72)) as Collider];
    const [point, speed, impulse] = [engine.vector(at), engine.number(at + 48), engine.number(at + 56)];
    switch (name) {
      case "jointBreak":
        return [name, { joint: a as Joint, point, impulse }];
      case "jump":
        return [name, { character: a as Character }];
      case "land":
        return [name, { character: a as Character, speed }];
      case "action":
        return [name, { action: a as Behavior, body: b.body! }];
      case "triggerEnter":
      case "triggerStay":
      case "triggerExit":
        return [name, { trigger: a as Collider, collider: b, body: b.body, point }];
      default:
        return [name, { a: a as Collider, b, point, normal: engine.vector(at + 24), speed, impulse }];
    }
  };
  const found: Occurrence[] = [];
  for (;;) {
    const batch = engine.list("velora_take_events", [], 88, read, BATCH);
    found.push(...batch);
    if (batch.length < BATCH) return found;
  }
}
