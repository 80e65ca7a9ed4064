/** Battery and Save-Data, where the browser tells. */

interface Telling extends Navigator {
  getBattery?(): Promise<EventTarget & { charging: boolean }>;
  connection?: EventTarget & { saveData?: boolean };
}

export interface Circumstances {
  readonly discharging: boolean;
  readonly savingData: boolean;
}

export async function watchCircumstances(onChange: () => void, signal: AbortSignal): Promise<Circumstances> {
  const browser: Telling = navigator;
  // A permissions policy can refuse the question.
  const battery = await browser.getBattery?.().catch(() => undefined);
  battery?.addEventListener("chargingchange", onChange, { signal });
  browser.connection?.addEventListener("change", onChange, { signal });
  return {
    get discharging() {
      return battery?.charging === false;
    },
    get savingData() {
      return browser.connection?.saveData === true;
    },
  };
}
