export * from "./dates.js";
export * from "./html.js";
export * from "./money.js";
