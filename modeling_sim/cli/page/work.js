// The user's work, kept in the browser's storage under the ontology that the server started with.

const PREFIX = "sim-dst/1/";

export function newConversation() {
  // Dates such as "tomorrow" are read against the local time at which the conversation began.
  const local = new Date(Date.now() - new Date().getTimezoneOffset() * 60_000);
  return { id: `page-${crypto.randomUUID().slice(0, 8)}`, now: local.toISOString().slice(0, 19), turns: [] };
}

export class Work {
  constructor(domain) {
    this.key = PREFIX + domain;
    this.load();
  }

  // `ontology` is the applied text and `draft` the editor's; each is null until it is edited.
  load() {
    const fresh = { ontology: null, draft: null, conversations: [newConversation()], current: 0 };
    Object.assign(this, fresh, JSON.parse(localStorage.getItem(this.key)));
  }

  save() {
    const { ontology, draft, conversations, current } = this;
    try {
      localStorage.setItem(this.key, JSON.stringify({ ontology, draft, conversations, current }));
    } catch {
      throw new Error("The browser cannot store this work, and a reload would lose it: download it now.");
    }
  }

  get conversation() {
    return this.conversations[this.current];
  }

  // The conversations that have any turn.
  get begun() {
    return this.conversations.filter((conversation) => conversation.turns.length);
  }

  // Those that were held under other ontologies and are not here.
  get elsewhere() {
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX) && key !== this.key);
    const found = new Map(keys.flatMap((key) => new Work(key.slice(PREFIX.length)).begun).map((one) => [one.id, one]));
    for (const { id } of this.conversations) found.delete(id);
    return [...found.values()];
  }

  // Keeps these conversations and opens the last.
  keep(conversations) {
    this.conversations = conversations.length ? conversations : [newConversation()];
    this.current = this.conversations.length - 1;
  }
}
