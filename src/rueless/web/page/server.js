// Talking to the server, and keeping what was typed through a reload.

export const stored = (name, otherwise) => JSON.parse(sessionStorage.getItem(name)) ?? otherwise;

export function store(name, value) {
  if (value === null) sessionStorage.removeItem(name);
  else sessionStorage.setItem(name, JSON.stringify(value));
}

// What outlasts the tab.
export const remembered = (name) => JSON.parse(localStorage.getItem(name));
export const remember = (name, value) => localStorage.setItem(name, JSON.stringify(value));

export const tab = stored("tab", crypto.getRandomValues(new Uint32Array(3)).join("-"));
store("tab", tab);

// The run that this page first showed. Every later call names it, so that nothing can reach another run.
export const session = { run: null, point: ".", onRefusal: () => {} };

async function send(path, body, options) {
  const token = stored("token", "");
  const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
  const address = new URL(`api/v1/${path}`, location.href);
  if (!body && session.run) address.searchParams.set("run", session.run);
  let reply;
  try {
    const posting = body && { method: "POST", body: JSON.stringify({ ...body, run: session.run }) };
    reply = await fetch(address, { headers, ...posting, ...options });
  } catch {
    throw new Error("The server did not answer. Nothing that you typed is lost, and it is safe to try again.");
  }
  if (reply.ok) return reply;
  const { error } = await reply.json().catch(() => ({ error: { message: "The server failed. Try again." } }));
  session.onRefusal(error.code);
  throw new Error(error.message);
}

export const call = async (path, body, options) => (await send(path, body, options)).json();

export async function download(path, name) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await (await send(path)).blob());
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

export const asUpload = (file) => new Promise((done, fail) => {
  const reader = new FileReader();
  reader.onload = () => done({ name: file.name, text: reader.result.replace(/^[^,]*,?/, "") });
  reader.onerror = () => fail(new Error("The file could not be read."));
  reader.readAsDataURL(file);
});

// A draft of an answer is { typed, revision }. With the revision that it began from, a reload hides no change made elsewhere.
export const draftName = (id) => `draft ${session.run} ${id}`;
