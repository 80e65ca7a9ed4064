/** Makes every worker's dates UTC and its default locale en-US, whatever the visitor's computer says. */

// Built-ins are patched by name here, which their declared types cannot express.
// deno-lint-ignore-file no-explicit-any

const LOCALE = "en-US";
const ISO_DATE = /^(\d{4}|[+-]\d{6})(-\d\d){0,2}$/;
const ISO_WITHOUT_ZONE = /^[\d+-]+T[\d:.]+$/i;
const ZONE = /(?<![a-z])(Z|GMT|UTC?|[ECMP][SD]T)(?![a-z])|:\d\d(\.\d+)?\s*([ap]m\s*)?[+-]\d/i;

function withLocale(locales: unknown): unknown {
  // Last in the list, it also stands in for a locale that the engine lacks.
  return locales === undefined ? LOCALE : [locales, LOCALE].flat();
}

function withZone(options: any): unknown {
  return { ...options, timeZone: options?.timeZone ?? "UTC" };
}

function wrap(owner: any, name: string, adjust: (...given: any[]) => unknown[]): void {
  const native = owner[name];
  owner[name] = function (...given: unknown[]) {
    return native.apply(this, adjust(...given));
  };
}

function pinDateMethods(): void {
  const dates: any = Date.prototype;
  for (const unit of ["FullYear", "Month", "Date", "Hours", "Minutes", "Seconds", "Milliseconds"]) {
    dates[`get${unit}`] = dates[`getUTC${unit}`];
    dates[`set${unit}`] = dates[`setUTC${unit}`];
  }
  dates.getDay = dates.getUTCDay;
  const spell = (arrange: (words: string[]) => string) =>
    function (this: Date) {
      return Number.isNaN(this.getTime()) ? "Invalid Date" : arrange(this.toUTCString().split(/,? /));
    };
  const date = ([weekday, day, month, year]: string[]) => `${weekday} ${month} ${day} ${year}`;
  const time = (words: string[]) => `${words[4]} GMT+0000 (Coordinated Universal Time)`;
  dates.toDateString = spell(date);
  dates.toTimeString = spell(time);
  dates.toString = spell((words) => `${date(words)} ${time(words)}`);
  dates.getTimezoneOffset = function (this: Date) {
    return Number.isNaN(this.getTime()) ? NaN : 0;
  };
  dates.getYear = function (this: Date) {
    return this.getUTCFullYear() - 1900;
  };
  dates.setYear = function (this: Date, year: number) {
    return this.setUTCFullYear(year >= 0 && year < 100 ? 1900 + year : year);
  };
  for (const name of ["toLocaleString", "toLocaleDateString", "toLocaleTimeString"]) {
    wrap(dates, name, (locales, options) => [withLocale(locales), withZone(options)]);
  }
}

function pinDateConstructor(): void {
  const Native: any = Date;

  function parse(given: unknown): number {
    const text = String(given);
    if (ISO_DATE.test(text) || ZONE.test(text)) return Native.parse(text);
    return Native.parse(text + (ISO_WITHOUT_ZONE.test(text) ? "Z" : " UTC"));
  }

  function timeOf(given: any): unknown {
    if (given instanceof Native) return given;
    const primitive = given?.valueOf?.() ?? given;
    const isText = typeof primitive === "string" || (typeof primitive === "object" && primitive !== null);
    return isText ? parse(primitive) : primitive;
  }

  function Pinned(...given: unknown[]): unknown {
    if (!new.target) return new Native().toString();
    const time = given.length > 1 ? Native.UTC(...given) : given.length ? timeOf(given[0]) : Native.now();
    return new.target === Pinned ? new Native(time) : Reflect.construct(Native, [time], new.target);
  }

  Object.assign(Pinned, { prototype: Native.prototype, now: Native.now, UTC: Native.UTC, parse });
  Object.defineProperty(Pinned, "name", { value: "Date" });
  globalThis.Date = Native.prototype.constructor = Pinned as any;
}

function pinIntl(): void {
  const intl: any = Intl;
  for (const name of Object.getOwnPropertyNames(intl).filter((name) => intl[name].supportedLocalesOf)) {
    const adjust = ([locales, options]: unknown[]) => [
      withLocale(locales),
      name === "DateTimeFormat" ? withZone(options) : options,
    ];
    intl[name] = new Proxy(intl[name], {
      construct: (native, given, target) => Reflect.construct(native, adjust(given), target),
      apply: (native, self, given) => Reflect.apply(native, self, adjust(given)),
    });
  }
  for (const kind of [Number, BigInt]) {
    wrap(kind.prototype, "toLocaleString", (locales, options) => [withLocale(locales), options]);
  }
  for (const name of ["toLocaleLowerCase", "toLocaleUpperCase"]) {
    wrap(String.prototype, name, (locales) => [withLocale(locales)]);
  }
  wrap(String.prototype, "localeCompare", (other, locales, options) => [other, withLocale(locales), options]);
}

function pinTemporal(): void {
  const { Temporal } = globalThis as any;
  // Older browsers have none. A job that uses it fails there, and its work goes to others.
  if (!Temporal) return;
  Temporal.Now.timeZoneId = () => "UTC";
  for (const name of ["zonedDateTimeISO", "plainDateTimeISO", "plainDateISO", "plainTimeISO"]) {
    wrap(Temporal.Now, name, (zone = "UTC") => [zone]);
  }
  for (const name of Object.getOwnPropertyNames(Temporal).filter((name) => name !== "Now")) {
    wrap(Temporal[name].prototype, "toLocaleString", (locales, options) => [
      withLocale(locales),
      name === "Instant" ? withZone(options) : options,
    ]);
  }
}

export function pinLocale(): void {
  pinDateMethods();
  pinDateConstructor();
  pinIntl();
  pinTemporal();
}
