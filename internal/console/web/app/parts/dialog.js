/** @import { View } from "../core/view.js" */
/** @import { Look } from "./fields.js" */
import { useSession } from "../core/session.js";
import { component, html, useId, useLayoutEffect, useRef } from "../core/view.js";
import { Button, Form } from "./fields.js";

export const Dialog = component(
  /** @param {{title: string, wide?: boolean, body: View}} props */
  ({ title, wide, body }) => {
    const { show } = useSession();
    const element = useRef(/** @type {HTMLDialogElement | null} */ (null));
    const id = useId();
    useLayoutEffect(() => {
      const opener = document.activeElement;
      element.current?.showModal();
      return () => queueMicrotask(() => opener instanceof HTMLElement && opener.focus());
    }, []);
    return html`<dialog ref=${element} class=${wide ? "wide" : undefined} aria-labelledby=${id} onClose=${() => show(null)}>
      <div class="stack"><h2 id=${id}>${title}</h2>${body}</div>
    </dialog>`;
  },
);

/** A dialog that closes once its action has worked, and then says `done`. */
export const Ask = component(
  /** @param {{title: string, body: View, submit: string, look?: Look, wide?: boolean, done?: string, onSubmit: () => unknown}} props */
  ({ title, wide, done, onSubmit, ...form }) => {
    const { show, tell } = useSession();
    const finish = async () => {
      await onSubmit();
      show(null);
      if (done) tell(done);
    };
    return Dialog({ title, wide, body: Form({ ...form, onSubmit: finish, actions: Button("Cancel", () => show(null)) }) });
  },
);

export const DeleteButton = component(
  /** @param {{name: string, consequence: string, verb?: string, look?: Look, onDelete: () => unknown}} props */
  ({ name, consequence, verb = "Delete", look, onDelete }) => {
    const { show } = useSession();
    const question = { title: `${verb} ${name}?`, body: html`<p>${consequence}</p>`, submit: verb, done: "Done.", onSubmit: onDelete };
    return Button(verb, () => show(Ask({ ...question, look: "danger" })), { look, name: `${verb} ${name}` });
  },
);
