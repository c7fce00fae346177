// Shows the server's state, and sends commands. All that comes from a graph is set as text, never as markup.
"use strict";

const SILENCE = 1500; // ms without a state, after which the server counts as lost
const RETRY = 1000; // ms between attempts to connect
const LOST = "This page has lost its server. It goes on by itself when that is back.";

const $ = (selector) => document.querySelector(selector);
const coordinates = [...document.querySelectorAll("#goal input")];
const shown = new Map();
let socket = null;
let heard = -Infinity;
let view = ""; // names the 3D view's present load, which the server lists once it draws there
let viewLoaded = -Infinity;
let viewPatience = 15000; // ms for the 3D view to connect, before it is loaded again

function element(tag, text, tone) {
  const made = document.createElement(tag);
  made.textContent = text;
  if (tone) made.dataset.tone = tone;
  return made;
}

/** Draws a part only if it has changed, so that a menu stays open and a selection stays. */
function part(name, value, draw) {
  const key = JSON.stringify(value);
  if (shown.get(name) === key) return;
  shown.set(name, key);
  draw(value);
}

function text(selector, value, tone = "plain") {
  part(selector, [value, tone], () => {
    $(selector).textContent = value;
    $(selector).dataset.tone = tone;
  });
}

function lines(selector, values) {
  part(selector, values, () => $(selector).replaceChildren(...values.map((each) => element("li", each))));
}

function statement(selector, value) {
  $(selector).hidden = !value;
  if (!value) return;
  text(`${selector} .headline`, value.headline, value.tone);
  lines(`${selector} ul`, value.lines);
}

function notify(message) {
  text("#notice", message);
  $("#notice").hidden = !message;
}

function markStale(reason, isLost) {
  document.body.classList.toggle("stale", Boolean(reason));
  document.body.classList.toggle("lost", isLost);
  text("#stale-reason", reason);
  for (const id of ["send", "break", "resume", "spot_check"]) $(`#${id}`).disabled = isLost;
  $("#send").disabled = Boolean(reason); // nobody should send an arm that they cannot see
}

function markLost() {
  markStale(LOST, true);
  $("#enable-hint").hidden = true;
  statement("#guard", { headline: "Unknown", lines: [], tone: "plain" });
}

function handErrors({ expected = null, true: actual = null }) {
  const mm = (value) => `${(1000 * value).toFixed(value < 0.01 ? 1 : 0)} mm`;
  const said = [];
  if (expected !== null) said.push(`Expected error: ${mm(expected)}.`);
  if (actual !== null) said.push(`True error: ${mm(actual)}.`);
  return said.join(" ");
}

function drawMenu(entries) {
  const menu = $("#menu");
  const chosen = menu.value;
  const groups = new Map();
  for (const [group, words] of entries) {
    if (!groups.has(group)) groups.set(group, Object.assign(element("optgroup", ""), { label: group }));
    groups.get(group).append(new Option(words, words, false, words === chosen));
  }
  menu.replaceChildren(...groups.values());
}

function eventLine(event) {
  const line = element("li", event.text, event.is_problem ? "bad" : "plain");
  line.title = event.source;
  line.prepend(element("time", new Date(1000 * event.time).toLocaleTimeString([], { hour12: false })));
  return line;
}

function show(state) {
  const hasView = state.views.includes(view);
  if (hasView) viewLoaded = -Infinity; // so that one which drops out is loaded again at once
  else if (performance.now() - viewLoaded > viewPatience) {
    if (Number.isFinite(viewLoaded)) viewPatience *= 2; // or a slow machine would never get to the end
    loadView();
  }
  markStale(state.stale || (hasView ? "" : "Loading the 3D view, which needs WebGL."), false);
  notify(state.notice);
  text("#title", state.title);
  part("tab", [state.guard.headline, state.title], (words) => (document.title = words.join(" · ")));
  text("#namespace", state.namespace);
  text("#kind", state.kind);
  $("#kind").hidden = !state.kind;
  $("#kind").classList.toggle("physical", state.kind === "physical arm");

  statement("#guard", state.guard);
  $("#resume").hidden = !state.may_resume;
  $("#enable-hint").hidden = state.may_resume || !state.needs_enabling;
  text("#enable-hint code", `armscout enable --namespace ${state.namespace}`);

  $("#activity").hidden = !state.activity;
  if (state.activity) {
    const share = state.activity.share_done;
    text("#activity-text", state.activity.text);
    text("#share span", `${Math.floor(100 * share)}%`);
    $("#share").hidden = share === null;
    $("#share progress").value = share ?? 0;
  }
  text("#hand", handErrors(state.hand));
  statement("#diagnosis", state.diagnosis);
  $("#spot_check").hidden = !state.has_spot_check;

  $("#goal").hidden = Boolean(state.reward_topic);
  $("#reward").hidden = !state.reward_topic;
  text("#reward code", state.reward_topic ?? "");
  $(".legend .goal").hidden = state.reward_topic && !state.has_button;
  text(".legend .goal", state.has_button ? "Simulated button" : "Goal and plan");
  part("goal", state.goal.position, (position) =>
    coordinates.forEach((input, axis) => {
      // What is being typed stays, unless a drag has moved the goal.
      if (input !== document.activeElement) input.value = position[axis];
    }),
  );
  text("#verdict", state.goal.text, state.goal.tone);

  $("#breaking").hidden = !state.menu.length;
  part("menu", state.menu, drawMenu);
  $("#truth").hidden = $("#legend-true").hidden = !state.true_faults;
  if (state.true_faults) lines("#truth ul", state.true_faults.length ? state.true_faults : ["none"]);
  part("events", state.events, (events) => $("#events").replaceChildren(...events.map(eventLine)));
}

function loadView() {
  view = Math.random().toString(36).slice(2);
  viewLoaded = performance.now();
  $("#view").contentWindow.location.replace(`view/${view}`);
}

function connect() {
  socket = new WebSocket(`ws://${location.host}/panel`);
  socket.onopen = loadView;
  socket.onmessage = (message) => {
    heard = performance.now();
    show(JSON.parse(message.data));
  };
  socket.onclose = () => {
    markLost();
    setTimeout(connect, RETRY);
  };
}

function send(command) {
  const isOpen = socket.readyState === WebSocket.OPEN;
  if (isOpen) socket.send(JSON.stringify(command));
  if (command.do === "stop" && (!isOpen || performance.now() - heard > SILENCE)) {
    notify("The stop may not have got through. If the arm moves, press its emergency stop.");
  }
}

function sendGoal(verb) {
  const position = coordinates.map((input) => input.valueAsNumber);
  if (position.every(Number.isFinite)) send({ do: verb, position });
  else coordinates.find((input) => !Number.isFinite(input.valueAsNumber)).focus();
}

function stopOnEscape(event) {
  if (event.key === "Escape") send({ do: "stop" });
}

// As the button goes down. A key or a screen reader gives only a click, whose `detail` is 0.
$("#stop").addEventListener("pointerdown", () => send({ do: "stop" }));
$("#stop").addEventListener("click", (event) => event.detail === 0 && send({ do: "stop" }));
addEventListener("keydown", stopOnEscape, true);
$("#view").addEventListener("load", () => $("#view").contentWindow.addEventListener("keydown", stopOnEscape, true));
for (const verb of ["resume", "cancel", "spot_check"]) $(`#${verb}`).onclick = () => send({ do: verb });
for (const input of coordinates) input.onchange = () => sendGoal("ask");
$("#send").onclick = () => sendGoal("send");
$("#break").onclick = () => send({ do: "break", fault: $("#menu").value });
setInterval(() => heard > 0 && performance.now() - heard > SILENCE && markLost(), 250);
connect();
