// A result has the keys that `wirefold collapse` prints. A key with no value is left out.
export {};
