# The routes at their default paths. x-sessions marks those that enable_sessions turns off.
openapi: 3.1.0
info:
  title: Brine's HTTP API
  description: The routes of Salt's rest_cherrypy. Replies are JSON, or YAML for a client that accepts only application/x-yaml.
security: [{header: []}, {cookie: []}, {oidc: []}]
paths:
  /:
    get:
      summary: Name the client types.
      security: []
      responses: {'200': {$ref: '#/components/responses/Data'}}
    post:
      summary: Run commands, in order.
      requestBody: {$ref: '#/components/requestBodies/Commands'}
      responses: &results
        '200': {$ref: '#/components/responses/Results'}
        default: &problem {$ref: '#/components/responses/Problem'}
  /run:
    post:
      summary: Run commands that each hold a token, or username, password and eauth.
      security: []
      requestBody: {$ref: '#/components/requestBodies/Commands'}
      responses: *results
  /login:
    x-sessions: true
    get:
      summary: Say that a login is wanted.
      security: []
      responses: {'200': {$ref: '#/components/responses/Data'}}
    post:
      summary: Open a session. Its id is in the body, in X-Auth-Token and in the cookie.
      security: []
      requestBody: {$ref: '#/components/requestBodies/Login'}
      responses:
        '200':
          description: The session.
          content:
            application/json:
              schema:
                type: object
                properties:
                  return: {type: array, items: {$ref: '#/components/schemas/Session'}}
        default: *problem
  /logout:
    x-sessions: true
    post:
      summary: End the session, and revoke its token.
      responses: &data
        '200': {$ref: '#/components/responses/Data'}
        default: *problem
  /token:
    post:
      summary: Make a token of the master's, in a bare list.
      security: []
      requestBody: {$ref: '#/components/requestBodies/Login'}
      responses: *data
  /minions:
    x-sessions: true
    get:
      summary: Give the grains of all minions.
      responses: *results
    post:
      summary: Start jobs, and link to each under _links.
      requestBody: {$ref: '#/components/requestBodies/Commands'}
      responses:
        '202': {$ref: '#/components/responses/Results'}
        default: *problem
  /minions/{id}:
    x-sessions: true
    parameters: &id [{name: id, in: path, required: true, description: A minion's id or a glob., schema: {type: string}}]
    get:
      summary: Give the grains of some minions.
      responses: *results
  /jobs:
    x-sessions: true
    get:
      summary: List the jobs.
      responses: *results
  /jobs/{jid}:
    x-sessions: true
    parameters: [{name: jid, in: path, required: true, schema: {type: string}}]
    get:
      summary: Describe a job under info, and give its results.
      responses: *results
  /keys:
    get:
      summary: List the keys by state.
      responses: *data
    post:
      summary: Make and accept a key pair for the minion mid. The body holds the credentials.
      security: []
      requestBody: {$ref: '#/components/requestBodies/Login'}
      responses:
        '200': {description: minion.pub and minion.pem., content: {application/x-tar: {}}}
        default: *problem
  /keys/{id}:
    parameters: *id
    get:
      summary: Give the fingerprints of keys.
      responses: *data
  /events:
    get:
      summary: Follow the master's events.
      security: [{header: []}, {cookie: []}, {oidc: []}, {query: []}]
      responses:
        '200': {description: A tag line and a data line for each event., content: {text/event-stream: {}}}
        default: *problem
  /ws:
    get:
      summary: Follow the master's events over a WebSocket.
      security: [{header: []}, {cookie: []}, {oidc: []}, {query: []}]
      responses: &socket
        '101': {description: A text message for each event.}
        default: *problem
  /ws/{token}:
    parameters: [{name: token, in: path, required: true, schema: {type: string}}]
    get:
      summary: The same, with the token in the path.
      security: []
      responses: *socket
  /hook:
    post:
      summary: Fire the event salt/netapi/hook.
      requestBody: &anything {content: {application/json: {}, application/x-yaml: {}, application/x-www-form-urlencoded: {}, text/plain: {}}}
      responses: *data
  /hook/{tag}:
    parameters: [{name: tag, in: path, required: true, description: It may have slashes., schema: {type: string}}]
    post:
      summary: Fire the event salt/netapi/hook/TAG. A hook in webhook_secrets needs its signature, and no session.
      security: [{header: []}, {cookie: []}, {oidc: []}, {signature: []}, {gitlab: []}]
      requestBody: *anything
      responses: *data
  /stats:
    get:
      summary: Count the requests.
      responses: *data
  /openapi.json:
    get:
      summary: Give this description.
      security: []
      responses: *data
  /app:
    get: &app
      summary: Serve the file that the setting app names.
      security: []
      responses: &file
        '200': {description: The file.}
        default: *problem
  /app/{path}:
    parameters: &path [{name: path, in: path, required: true, description: It may have slashes., schema: {type: string}}]
    get: *app
  /static/{path}:
    parameters: *path
    get:
      summary: Serve a file of the folder that the setting static names.
      security: []
      responses: *file
  /favicon.ico:
    get:
      summary: Serve the file that the setting favicon names.
      security: []
      responses: *file
components:
  securitySchemes:
    header: {type: apiKey, in: header, name: X-Auth-Token}
    cookie: {type: apiKey, in: cookie, name: session_id}
    query: {type: apiKey, in: query, name: token}
    oidc: {type: http, scheme: bearer, bearerFormat: JWT}
    signature: {type: apiKey, in: header, name: X-Hub-Signature-256}
    gitlab: {type: apiKey, in: header, name: X-Gitlab-Token}
  requestBodies:
    Commands:
      required: true
      content:
        application/json: &commands
          schema:
            oneOf: [{$ref: '#/components/schemas/Command'}, {type: array, items: {$ref: '#/components/schemas/Command'}}]
        application/x-yaml: *commands
        application/x-www-form-urlencoded: {schema: {$ref: '#/components/schemas/Command'}}
    Login:
      required: true
      content:
        application/json: &login {schema: {$ref: '#/components/schemas/Login'}}
        application/x-yaml: *login
        application/x-www-form-urlencoded: *login
  responses:
    Data: {description: Data., content: {application/json: {}, application/x-yaml: {}}}
    Results:
      description: The commands ran. A minion's failure does not change the status.
      content:
        application/json: &answers
          schema:
            type: object
            required: [return]
            properties:
              return: {type: array, description: 'An item for each command, or for each minion of a batch.'}
              outcomes:
                type: array
                description: For each command, the outcomes by minion. It is there when a command asks for it.
                items: {type: object, additionalProperties: {$ref: '#/components/schemas/Outcome'}}
        application/x-yaml: *answers
    Problem:
      description: 400 a faulty command, 401 no login or no right, 406 an unknown format, 408 too slow, 413 too large, 503 no master, 504 a runner's timeout.
      content: {text/html: {}}
  schemas:
    Login:
      type: object
      required: [password, eauth]
      properties:
        username: {type: string}
        password: {type: string, format: password}
        eauth: {type: string, description: A backend in external_auth.}
        token_expire: {type: number, description: 'Seconds, under token_expire_user_override.'}
    Session:
      type: object
      properties:
        token: {type: string}
        start: {type: number}
        expire: {type: number}
        user: {type: string}
        eauth: {type: string}
        perms: {type: [array, object]}
    Command:
      type: object
      description: For runner and wheel, any other field is a keyword argument.
      required: [fun]
      properties:
        client: {enum: [local, local_async, local_batch, local_subset, runner, runner_async, ssh, wheel, wheel_async]}
        fun: {type: [string, array]}
        arg: {description: A list of arguments or a single one.}
        kwarg: {type: object}
        tgt: {type: [string, array]}
        tgt_type: {type: string, default: glob}
        timeout: {type: number}
        limit: {type: number, description: The most seconds to wait for minions that are still at work.}
        batch: {type: [string, integer, 'null']}
        batch_wait: {type: number}
        failhard: {type: boolean}
        subset: {type: integer}
        retries: {type: integer}
        ret: {type: string}
        metadata: {type: object}
        full_return: {type: boolean}
        outcomes: {type: boolean}
    Outcome:
      type: object
      required: [outcome, retcode, failed, jid]
      properties:
        outcome: {type: string, examples: [returned, skipped]}
        retcode: {type: integer}
        failed: {type: boolean}
        jid: {type: string}
        reason: {type: string, description: Why the minion did not return.}
