// What crates/web needs of the browser, and says more briefly here.

const pageTools = {
  /**
   * @param {KeyboardEvent} event
   * @param {HTMLElement} target
   */
  forwardKey(event, target) {
    target.focus();
    target.dispatchEvent(new KeyboardEvent(event.type, event));
  },

  hasMarkedText: () => String(getSelection() ?? '') !== '',
};
