// What a model can say beside the merchant's facts. No test of free text could tell a promise from a
// pleasantry in every language, so the model chooses its sentences and writes none.

const PHRASES = {
  en: {
    hello: "Hello, and welcome.",
    thanks: "Thank you.",
    understood: "I understand.",
    sorry: "I am sorry about that.",
    unknown: "I have no information about that.",
    name_price: "What price do you have in mind?",
  },
  de: {
    hello: "Guten Tag und willkommen.",
    thanks: "Vielen Dank.",
    understood: "Das verstehe ich.",
    sorry: "Das tut mir leid.",
    unknown: "Dazu habe ich keine Angaben.",
    name_price: "An welchen Preis denken Sie?",
  },
  fr: {
    hello: "Bonjour et bienvenue.",
    thanks: "Merci.",
    understood: "Je comprends.",
    sorry: "J'en suis désolé.",
    unknown: "Je n'ai pas d'information à ce sujet.",
    name_price: "Quel prix avez-vous en tête ?",
  },
  es: {
    hello: "Hola, le doy la bienvenida.",
    thanks: "Gracias.",
    understood: "Lo entiendo.",
    sorry: "Lo siento.",
    unknown: "No tengo información sobre eso.",
    name_price: "¿Qué precio tiene en mente?",
  },
  it: {
    hello: "Buongiorno e benvenuto.",
    thanks: "Grazie.",
    understood: "Capisco.",
    sorry: "Mi dispiace.",
    unknown: "Non ho informazioni al riguardo.",
    name_price: "Che prezzo ha in mente?",
  },
  nl: {
    hello: "Hallo en welkom.",
    thanks: "Dank u.",
    understood: "Dat begrijp ik.",
    sorry: "Dat spijt me.",
    unknown: "Daarover heb ik geen informatie.",
    name_price: "Welke prijs hebt u in gedachten?",
  },
};

export const LANGUAGES: readonly string[] = Object.keys(PHRASES);
export const COURTESIES: readonly string[] = Object.keys(PHRASES.en);

export function phrasesIn(language: string): Readonly<Record<string, string>> {
  return Object.entries(PHRASES).find(([code]) => code === language)?.[1] ?? PHRASES.en;
}
