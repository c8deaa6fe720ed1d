// What crates/web needs of the browser, and says more briefly here.

const pageTools = {
  /**
   * @param {KeyboardEvent} event
   * @param {HTMLElement} target
   */
  forwardKey(event, target) {
    target.focus();
    // The copy bubbles up to the listener that is running now, which cannot be entered twice.
    const copy = new KeyboardEvent(event.type, event);
    queueMicrotask(() => target.dispatchEvent(copy));
  },

  hasMarkedText: () => String(getSelection() ?? '') !== '',
};
