// A real OpenID Connect provider on loopback. It signs everyone in as Ann, of the organizations "team" and "<lab>".

import { generateKeyPairSync } from "node:crypto";
import { createServer } from "node:http";
import Provider from "oidc-provider";

const server = createServer();
await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
const address = `127.0.0.1:${server.address().port}`;

const provider = new Provider(`http://${address}`, {
  // A native client may come back to any port on loopback, and Berth's is not known yet.
  clients: [
    {
      client_id: "berth-web",
      client_secret: "s3cret",
      application_type: "native",
      redirect_uris: ["http://127.0.0.1/sign-in/callback"],
    },
  ],
  pkce: { required: () => true },
  claims: { openid: ["sub"], profile: ["preferred_username", "organization"], email: ["email"] },
  conformIdTokenClaims: false,
  findAccount: (_, sub) => ({
    accountId: sub,
    claims: () => ({ sub, preferred_username: "ann", organization: ["team", "<lab>"] }),
  }),
  // Its own sample pages load a font from the internet.
  features: { devInteractions: { enabled: false } },
  renderError: (context, problem) => {
    context.body = problem;
  },
  jwks: { keys: [generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" })] },
});

const answer = provider.callback();
server.on("request", async (request, response) => {
  if (!request.url.startsWith("/interaction/")) return answer(request, response);
  const { params } = await provider.interactionDetails(request, response);
  const grant = new provider.Grant({ accountId: "u-1", clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  const result = { login: { accountId: "u-1" }, consent: { grantId: await grant.save() } };
  await provider.interactionFinished(request, response, result);
});
console.log(`listening on ${address}`);
