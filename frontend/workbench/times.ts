/** The server keeps UTC; the owner reads and types the time on their own clock. */
export function useLocalTimes(form: HTMLFormElement): void {
  const inputs = form.querySelectorAll<HTMLInputElement>("[type=datetime-local]");
  for (const input of inputs) {
    if (!input.value) continue;
    input.valueAsNumber -= new Date(input.valueAsNumber).getTimezoneOffset() * 60_000;
  }
  form.addEventListener("formdata", ({ formData }) => {
    for (const { name, value, disabled } of inputs) {
      if (value && !disabled) formData.set(name, new Date(value).toISOString());
    }
  });
}
