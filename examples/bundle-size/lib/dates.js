const MONTHS = {
  en: "January February March April May June July August September October November December",
  es: "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
  it: "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
};

export const longDate = (date, language = "en") =>
  `${date.getDate()} ${MONTHS[language].split(" ")[date.getMonth()]} ${date.getFullYear()}`;
