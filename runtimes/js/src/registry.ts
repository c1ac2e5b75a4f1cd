/** Keeps an object for each of the engine's members, by handle and by id. */
import type { Engine } from "./engine.js";
import { Behavior, Body, Character, Collider, Joint, Member, Vehicle } from "./members.js";
import type { BehaviorRecord, ColliderRecord, MemberRecord, Members } from "./records.js";
import type { World } from "./world.js";

/** The members that one call added. */
export interface Added {
  colliders: Collider[];
  bodies: Body[];
  characters: Character[];
  joints: Joint[];
  fields: Member[];
  tracks: Member[];
}

/** `VeloraKind`. */
const KINDS = { body: 0, collider: 1, joint: 2, behavior: 3, character: 4, field: 5, track: 6 };
type Kind = keyof typeof KINDS;

export class Registry {
  readonly byHandle = new Map<number, Member>();
  readonly byId = new Map<string, Member>();
  private readonly byKind = new Map(Object.keys(KINDS).map((kind) => [kind, new Set<Member>()]));
  private readonly lists = new Map<Kind, readonly Member[]>();

  constructor(
    private readonly world: World,
    private readonly engine: Engine,
  ) {}

  /** In the order of adding. The array is the same until members of the kind come or go. */
  list<T extends Member>(kind: Kind): readonly T[] {
    if (!this.lists.has(kind)) this.lists.set(kind, Object.freeze([...this.byKind.get(kind)!]));
    return this.lists.get(kind) as readonly T[];
  }

  private handles(kind: Kind, first: number): number[] {
    return this.engine.list("velora_members", [KINDS[kind], first], 4, (at) => this.engine.int(at));
  }

  /** Makes the objects for a record that the engine has taken, whose handles start at `first`. */
  adopt(record: Members, first: number): Added {
    const made = <R extends MemberRecord, T extends Member<R>>(
      kind: Kind,
      records: R[] | undefined,
      typeOf: (record: R) => new (world: World, handle: number, record: R) => T,
    ): T[] => {
      const handles = records?.length ? this.handles(kind, first) : [];
      if (handles.length) this.lists.delete(kind);
      return handles.map((handle, index) => {
        const member = new (typeOf(records![index]))(this.world, handle, records![index]);
        this.byHandle.set(handle, member);
        this.byKind.get(kind)!.add(member);
        if (typeof member.record.id === "string") this.byId.set(member.record.id, member);
        return member;
      });
    };
    const bodyRecords = record.bodies ?? [];
    const colliderRecords: ColliderRecord[] = bodyRecords.flatMap((body) => body.colliders ?? []);
    const behaviorRecords: BehaviorRecord[] = bodyRecords.flatMap((body) => body.behaviors ?? []);
    const added = {
      bodies: made("body", bodyRecords, () => Body),
      colliders: made("collider", [record.colliders ?? [], colliderRecords].flat(), () => Collider),
      characters: made("character", record.characters, () => Character),
      joints: made("joint", record.joints, () => Joint),
      fields: made("field", record.fields, () => Member<MemberRecord>),
      tracks: made("track", record.tracks, () => Member<MemberRecord>),
    };
    for (const collider of added.colliders) {
      collider.geometry = record.geometries?.[collider.record.shape.geometry ?? ""] ?? null;
      (collider.body = this.bodyOf(collider))?.colliders.push(collider);
    }
    for (const behavior of made("behavior", behaviorRecords, (it) => (it.type === "vehicle" ? Vehicle : Behavior))) {
      (behavior.body = this.bodyOf(behavior)!).behaviors.push(behavior);
    }
    for (const character of added.characters) (character.body = this.bodyOf(character)!).character = character;
    return added;
  }

  private bodyOf(member: Member): Body | null {
    const handle = this.engine.int(this.engine.read("velora_member", member.handle) + 4);
    return (this.byHandle.get(handle) as Body | undefined) ?? null;
  }

  forget(member: Member): void {
    this.byHandle.delete(member.handle);
    if (typeof member.record.id === "string") this.byId.delete(member.record.id);
    for (const [kind, members] of this.byKind) if (members.delete(member)) this.lists.delete(kind as Kind);
    if (member instanceof Character) member.body.character = null;
    if (member instanceof Behavior) member.body.behaviors.splice(member.body.behaviors.indexOf(member), 1);
  }

  /** Forgets a member that the engine has removed, and all that went with it. */
  forgetWithDependents(member: Member): void {
    this.forget(member);
    if (member instanceof Body) {
      for (const part of [...member.colliders, ...member.behaviors]) this.forget(part);
      if (member.character) this.forget(member.character);
    }
    for (const kind of member instanceof Body ? (["joint", "field", "track"] as const) : (["track"] as const)) {
      this.prune(kind);
    }
  }

  /** Forgets the members of a kind that the engine no longer has. */
  prune(kind: Kind): void {
    const members = this.byKind.get(kind)!;
    if (!members.size) return;
    const kept = new Set(this.handles(kind, 0));
    for (const member of members) if (!kept.has(member.handle)) this.forget(member);
  }
}
