openapi: 3.1.0
info:
  title: Loopwright
  version: 1.2.0
  description: Long LLM work that a person steers. The schema `Event` describes the
    frames of the websockets.
paths:
  /api/answers:
    get:
      operationId: answers_list
      parameters:
      - name: cursor
        in: query
        schema:
          type: string
        description: From a `next` link.
      - name: limit
        in: query
        schema:
          type: integer
          minimum: 1
          description: At most 1,000 are returned.
      tags:
      - knowledge
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedRunList'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '503':
          $ref: '#/components/responses/Unavailable'
  /api/answers/{answer_id}:
    get:
      operationId: answers_retrieve
      parameters:
      - in: path
        name: answer_id
        schema:
          type: string
          format: uuid
        required: true
      - in: query
        name: wait
        schema:
          type: number
          minimum: 0
          maximum: 600
        description: Hold the answer for up to so many seconds, until the run is not
          queued, running or answering.
      tags:
      - knowledge
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/CitedAnswer'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unavailable'
  /api/answers/{answer_id}/export.docx:
    get:
      operationId: answers_export_docx
      description: The answer, with the sources that were not read whole, and its
        references.
      parameters:
      - in: path
        name: answer_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - knowledge
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/vnd.openxmlformats-officedocument.wordprocessingml.document:
              schema:
                type: string
                format: binary
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unavailable'
  /api/answers/{answer_id}/export.html:
    get:
      operationId: answers_export_html
      description: The answer, with the sources that were not read whole, and its
        references.
      parameters:
      - in: path
        name: answer_id
        schema:
          type: string
          format: uuid
        required: true
      - in: query
        name: quotes
        schema:
          type: boolean
        description: List each quote in full under its reference.
      tags:
      - knowledge
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            text/html:
              schema:
                type: string
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unavailable'
  /api/answers/{answer_id}/export.md:
    get:
      operationId: answers_export_markdown
      description: The answer, with the sources that were not read whole, and its
        references.
      parameters:
      - in: path
        name: answer_id
        schema:
          type: string
          format: uuid
        required: true
      - in: query
        name: quotes
        schema:
          type: boolean
        description: List each quote in full under its reference.
      tags:
      - knowledge
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            text/markdown:
              schema:
                type: string
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unavailable'
  /api/answers/{answer_id}/research:
    post:
      operationId: answers_research_create
      description: Start research on an answer's question and sources.
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          maxLength: 255
        description: The same request with the same key has one effect and the same
          answer.
      - in: path
        name: answer_id
        schema:
          type: string
          format: uuid
        required: true
      - in: query
        name: wait
        schema:
          type: number
          minimum: 0
          maximum: 600
        description: Hold the answer for up to so many seconds, until the run is not
          queued, running or answering.
      tags:
      - research
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/AnswerResearchRequest'
      security:
      - token: []
      - cookieAuth: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Research'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/approve:
    post:
      operationId: approve_create
      description: Approve, adjust or reject a plan's proposal. One that does not
        wait for a decision is a 409.
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          maxLength: 255
        description: The same request with the same key has one effect and the same
          answer.
      - in: query
        name: wait
        schema:
          type: number
          minimum: 0
          maximum: 600
        description: Hold the answer for up to so many seconds, until the run is not
          queued, running or answering.
      tags:
      - planning
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ProposalDecisionRequest'
        required: true
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Plan'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/batches:
    get:
      operationId: batches_list
      description: With `origin`, only your own that were made with it and that nobody
        else may see.
      parameters:
      - name: cursor
        in: query
        schema:
          type: string
        description: From a `next` link.
      - name: limit
        in: query
        schema:
          type: integer
          minimum: 1
          description: At most 1,000 are returned.
      - in: query
        name: origin
        schema:
          type: string
      tags:
      - knowledge
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedBatchList'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '503':
          $ref: '#/components/responses/Unavailable'
    post:
      operationId: batches_create
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          maxLength: 255
        description: The same request with the same key has one effect and the same
          answer.
      tags:
      - knowledge
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/BatchRequest'
        required: true
      security:
      - token: []
      - cookieAuth: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/BatchDetail'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/batches/{batch_id}:
    get:
      operationId: batches_retrieve
      parameters:
      - in: path
        name: batch_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - knowledge
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/BatchDetail'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unavailable'
    patch:
      operationId: batches_partial_update
      parameters:
      - in: path
        name: batch_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - knowledge
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PatchedBatchDetailRequest'
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/BatchDetail'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
    delete:
      operationId: batches_destroy
      description: Delete a batch with its sources. A 409 while a run uses it, unless
        that is a colleague's and you force it.
      parameters:
      - in: path
        name: batch_id
        schema:
          type: string
          format: uuid
        required: true
      - in: query
        name: force
        schema:
          type: boolean
          default: false
        description: Even if other people's runs use it. They keep their quotes.
      tags:
      - knowledge
      security:
      - token: []
      - cookieAuth: []
      responses:
        '204':
          description: No response body
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/batches/{batch_id}/ask:
    post:
      operationId: batches_ask_create
      description: Have one question answered from the batch's sources, with citations.
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          maxLength: 255
        description: The same request with the same key has one effect and the same
          answer.
      - in: path
        name: batch_id
        schema:
          type: string
          format: uuid
        required: true
      - in: query
        name: wait
        schema:
          type: number
          minimum: 0
          maximum: 600
        description: Hold the answer for up to so many seconds, until the run is not
          queued, running or answering.
      tags:
      - knowledge
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/BatchQuestionRequest'
        required: true
      security:
      - token: []
      - cookieAuth: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/CitedAnswer'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/batches/{batch_id}/refetch:
    post:
      operationId: batches_refetch_create
      description: Fetch the batch's web pages again. Each whose text has changed
        gets a new version.
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          maxLength: 255
        description: The same request with the same key has one effect and the same
          answer.
      - in: path
        name: batch_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - knowledge
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Refetched'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/batches/{batch_id}/search:
    get:
      operationId: batches_search_list
      description: |-
        The passages that match, best first: 10 unless `limit` says otherwise.

        Beside `results`, `notice` says why the search went by words alone, in whole or part, or is null.
      parameters:
      - in: path
        name: batch_id
        schema:
          type: string
          format: uuid
        required: true
      - name: cursor
        in: query
        schema:
          type: string
        description: From a `next` link.
      - name: limit
        in: query
        schema:
          type: integer
          minimum: 1
          description: At most 1,000 are returned.
      - in: query
        name: q
        schema:
          type: string
        required: true
      tags:
      - knowledge
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedPassageList'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unavailable'
  /api/batches/{batch_id}/sources:
    get:
      operationId: batches_sources_list
      parameters:
      - in: path
        name: batch_id
        schema:
          type: string
          format: uuid
        required: true
      - name: cursor
        in: query
        schema:
          type: string
        description: From a `next` link.
      - name: limit
        in: query
        schema:
          type: integer
          minimum: 1
          description: At most 1,000 are returned.
      tags:
      - knowledge
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedSourceList'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unavailable'
    post:
      operationId: batches_sources_create
      description: Add pasted text, a URL, a file or a zip. Adding the same source
        again answers with the one that is there.
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          maxLength: 255
        description: The same request with the same key has one effect and the same
          answer.
      - in: path
        name: batch_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - knowledge
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewSourceRequest'
          multipart/form-data:
            schema:
              $ref: '#/components/schemas/NewSourceRequest'
      security:
      - token: []
      - cookieAuth: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AddedSource'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/checkpoint-approval:
    post:
      operationId: checkpoint_approval_create
      description: Decide the open checkpoint; `text` replaces the plan with your
        own edit. Any other number is a 409.
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          maxLength: 255
        description: The same request with the same key has one effect and the same
          answer.
      - in: query
        name: wait
        schema:
          type: number
          minimum: 0
          maximum: 600
        description: Hold the answer for up to so many seconds, until the run is not
          queued, running or answering.
      tags:
      - planning
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/CheckpointDecisionRequest'
        required: true
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Plan'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/flows:
    get:
      operationId: flows_list
      description: The user's flows, which start as copies of the bundled ones.
      parameters:
      - name: cursor
        in: query
        schema:
          type: string
        description: From a `next` link.
      - name: limit
        in: query
        schema:
          type: integer
          minimum: 1
          description: At most 1,000 are returned.
      tags:
      - flows
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedFlowList'
            application/yaml:
              schema:
                $ref: '#/components/schemas/PaginatedFlowList'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '503':
          $ref: '#/components/responses/Unavailable'
    post:
      operationId: flows_create
      description: Takes and gives JSON or YAML.
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          maxLength: 255
        description: The same request with the same key has one effect and the same
          answer.
      tags:
      - flows
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/FlowRequest'
          application/yaml:
            schema:
              $ref: '#/components/schemas/FlowRequest'
          application/x-yaml:
            schema:
              $ref: '#/components/schemas/FlowRequest'
          text/yaml:
            schema:
              $ref: '#/components/schemas/FlowRequest'
          text/x-yaml:
            schema:
              $ref: '#/components/schemas/FlowRequest'
        required: true
      security:
      - token: []
      - cookieAuth: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Flow'
            application/yaml:
              schema:
                $ref: '#/components/schemas/Flow'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/flows/{flow_id}:
    get:
      operationId: flows_retrieve
      description: Takes and gives JSON or YAML.
      parameters:
      - in: path
        name: flow_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - flows
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Flow'
            application/yaml:
              schema:
                $ref: '#/components/schemas/Flow'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unavailable'
    put:
      operationId: flows_update
      description: Takes and gives JSON or YAML.
      parameters:
      - in: path
        name: flow_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - flows
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/FlowRequest'
          application/yaml:
            schema:
              $ref: '#/components/schemas/FlowRequest'
          application/x-yaml:
            schema:
              $ref: '#/components/schemas/FlowRequest'
          text/yaml:
            schema:
              $ref: '#/components/schemas/FlowRequest'
          text/x-yaml:
            schema:
              $ref: '#/components/schemas/FlowRequest'
        required: true
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Flow'
            application/yaml:
              schema:
                $ref: '#/components/schemas/Flow'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
    patch:
      operationId: flows_partial_update
      description: Takes and gives JSON or YAML.
      parameters:
      - in: path
        name: flow_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - flows
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PatchedFlowRequest'
          application/yaml:
            schema:
              $ref: '#/components/schemas/PatchedFlowRequest'
          application/x-yaml:
            schema:
              $ref: '#/components/schemas/PatchedFlowRequest'
          text/yaml:
            schema:
              $ref: '#/components/schemas/PatchedFlowRequest'
          text/x-yaml:
            schema:
              $ref: '#/components/schemas/PatchedFlowRequest'
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Flow'
            application/yaml:
              schema:
                $ref: '#/components/schemas/Flow'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
    delete:
      operationId: flows_destroy
      description: Its sessions stay, with the definition that they started with.
      parameters:
      - in: path
        name: flow_id
        schema:
          type: string
          format: uuid
        required: true
      - in: query
        name: revision
        schema:
          type: integer
        description: Delete it only if it is still at this revision.
      tags:
      - flows
      security:
      - token: []
      - cookieAuth: []
      responses:
        '204':
          description: No response body
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/gates/{gate_id}:
    post:
      operationId: gates_create
      description: Decide a gate. One that is already decided or withdrawn is a 409.
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          maxLength: 255
        description: The same request with the same key has one effect and the same
          answer.
      - in: path
        name: gate_id
        schema:
          type: string
          format: uuid
        required: true
      - in: query
        name: wait
        schema:
          type: number
          minimum: 0
          maximum: 600
        description: Hold the answer for up to so many seconds, until the run is not
          queued, running or answering.
      tags:
      - runs
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/AnswerRequest'
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Run'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/generations:
    get:
      operationId: generations_list
      parameters:
      - name: cursor
        in: query
        schema:
          type: string
        description: From a `next` link.
      - name: limit
        in: query
        schema:
          type: integer
          minimum: 1
          description: At most 1,000 are returned.
      tags:
      - projects
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedRunList'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '503':
          $ref: '#/components/responses/Unavailable'
    post:
      operationId: generations_create
      description: Generate a new project.
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          maxLength: 255
        description: The same request with the same key has one effect and the same
          answer.
      - in: query
        name: wait
        schema:
          type: number
          minimum: 0
          maximum: 600
        description: Hold the answer for up to so many seconds, until the run is not
          queued, running or answering.
      tags:
      - projects
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewGenerationRequest'
        required: true
      security:
      - token: []
      - cookieAuth: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Generation'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/generations/{generation_id}:
    get:
      operationId: generations_retrieve
      parameters:
      - in: path
        name: generation_id
        schema:
          type: string
          format: uuid
        required: true
      - in: query
        name: wait
        schema:
          type: number
          minimum: 0
          maximum: 600
        description: Hold the answer for up to so many seconds, until the run is not
          queued, running or answering.
      tags:
      - projects
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Generation'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unavailable'
    patch:
      operationId: generations_partial_update
      description: Give a draft other checks. It is tested again, and a gate that
        shows the old outcome is withdrawn.
      parameters:
      - in: path
        name: generation_id
        schema:
          type: string
          format: uuid
        required: true
      - in: query
        name: wait
        schema:
          type: number
          minimum: 0
          maximum: 600
        description: Hold the answer for up to so many seconds, until the run is not
          queued, running or answering.
      tags:
      - projects
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/GenerationChangeRequest'
        required: true
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Generation'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/generations/{generation_id}/changes:
    get:
      operationId: generations_changes_retrieve
      description: The files in which a version or a draft differs from its parent.
      parameters:
      - in: path
        name: generation_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - projects
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ChangedFiles'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unavailable'
  /api/generations/{generation_id}/checkout:
    post:
      operationId: generations_checkout_create
      description: Take in a checkout's files. Changes that were made elsewhere, and
        that the checkout lacks, are kept.
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          maxLength: 255
        description: The same request with the same key has one effect and the same
          answer.
      - in: path
        name: generation_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - projects
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/SyncRequest'
          multipart/form-data:
            schema:
              $ref: '#/components/schemas/SyncRequest'
        required: true
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Synced'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/generations/{generation_id}/diff:
    get:
      operationId: generations_diff_retrieve
      description: A patch that `git apply` accepts.
      parameters:
      - in: query
        name: against
        schema:
          type: string
          format: uuid
        description: A generation. The parent by default.
      - in: path
        name: generation_id
        schema:
          type: string
          format: uuid
        required: true
      - in: query
        name: step
        schema:
          type: integer
        description: 'A step''s number: only what that step changed.'
      tags:
      - projects
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            text/x-diff:
              schema:
                type: string
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unavailable'
  /api/generations/{generation_id}/download:
    get:
      operationId: generations_download_retrieve
      description: A zip with the files at its root.
      parameters:
      - in: path
        name: generation_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - projects
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/zip:
              schema:
                type: string
                format: binary
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unavailable'
  /api/generations/{generation_id}/files:
    get:
      operationId: generations_files_list
      description: |-
        A version's files by path. Of a generation that is not a version, those of its draft.

        Unlike other lists, one page may hold them all.
      parameters:
      - name: cursor
        in: query
        schema:
          type: string
        description: From a `next` link.
      - in: path
        name: generation_id
        schema:
          type: string
          format: uuid
        required: true
      - name: limit
        in: query
        schema:
          type: integer
          minimum: 1
          description: At most 1,000 are returned.
      tags:
      - projects
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedFileList'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unavailable'
    post:
      operationId: generations_files_create
      description: Store a person's own changes as a child version. An archive replaces
        all the files, unless `overlay`.
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          maxLength: 255
        description: The same request with the same key has one effect and the same
          answer.
      - in: path
        name: generation_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - projects
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/EditRequest'
          multipart/form-data:
            schema:
              $ref: '#/components/schemas/EditRequest'
      security:
      - token: []
      - cookieAuth: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/EditedGeneration'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/generations/{generation_id}/files/{file_path}:
    get:
      operationId: generations_file_content
      parameters:
      - in: path
        name: file_path
        schema:
          type: string
        required: true
      - in: path
        name: generation_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - projects
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/octet-stream:
              schema:
                type: string
                format: binary
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unavailable'
  /api/generations/{generation_id}/merge:
    post:
      operationId: generations_merge_create
      description: Put this version's changes on top of another. Lines that both change
        are a 409 `merge_conflict`.
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          maxLength: 255
        description: The same request with the same key has one effect and the same
          answer.
      - in: path
        name: generation_id
        schema:
          type: string
          format: uuid
        required: true
      - in: query
        name: wait
        schema:
          type: number
          minimum: 0
          maximum: 600
        description: Hold the answer for up to so many seconds, until the run is not
          queued, running or answering.
      tags:
      - projects
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/MergeRequest'
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/MergePreview'
          description: ''
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Generation'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/generations/{generation_id}/revert:
    post:
      operationId: generations_revert_create
      description: A new version without this one's changes. Lines that were changed
        again since are a 409 `merge_conflict`.
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          maxLength: 255
        description: The same request with the same key has one effect and the same
          answer.
      - in: path
        name: generation_id
        schema:
          type: string
          format: uuid
        required: true
      - in: query
        name: wait
        schema:
          type: number
          minimum: 0
          maximum: 600
        description: Hold the answer for up to so many seconds, until the run is not
          queued, running or answering.
      tags:
      - projects
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/RevertRequest'
      security:
      - token: []
      - cookieAuth: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Generation'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/generations/{generation_id}/review:
    post:
      operationId: generations_review_create
      description: Have a model look for faults in this version's changes. The generation
        ends with `findings`.
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          maxLength: 255
        description: The same request with the same key has one effect and the same
          answer.
      - in: path
        name: generation_id
        schema:
          type: string
          format: uuid
        required: true
      - in: query
        name: wait
        schema:
          type: number
          minimum: 0
          maximum: 600
        description: Hold the answer for up to so many seconds, until the run is not
          queued, running or answering.
      tags:
      - projects
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ReviewRequest'
      security:
      - token: []
      - cookieAuth: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Generation'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/generations/{generation_id}/rewind:
    post:
      operationId: generations_rewind_create
      description: A new generation that goes on from the files and the conversation
        after one of this one's steps.
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          maxLength: 255
        description: The same request with the same key has one effect and the same
          answer.
      - in: path
        name: generation_id
        schema:
          type: string
          format: uuid
        required: true
      - in: query
        name: wait
        schema:
          type: number
          minimum: 0
          maximum: 600
        description: Hold the answer for up to so many seconds, until the run is not
          queued, running or answering.
      tags:
      - projects
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/RewindRequest'
        required: true
      security:
      - token: []
      - cookieAuth: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Generation'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/generations/ask:
    post:
      operationId: generations_ask_create
      description: Ask about a version. The generation ends with an answer, and changes
        nothing.
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          maxLength: 255
        description: The same request with the same key has one effect and the same
          answer.
      - in: query
        name: wait
        schema:
          type: number
          minimum: 0
          maximum: 600
        description: Hold the answer for up to so many seconds, until the run is not
          queued, running or answering.
      tags:
      - projects
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/AskRequest'
        required: true
      security:
      - token: []
      - cookieAuth: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Generation'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/generations/iterate:
    post:
      operationId: generations_iterate_create
      description: Change a version by prompt. Every file that the edit does not name
        stays as it is.
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          maxLength: 255
        description: The same request with the same key has one effect and the same
          answer.
      - in: query
        name: wait
        schema:
          type: number
          minimum: 0
          maximum: 600
        description: Hold the answer for up to so many seconds, until the run is not
          queued, running or answering.
      tags:
      - projects
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/IterateRequest'
        required: true
      security:
      - token: []
      - cookieAuth: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Generation'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/models:
    get:
      operationId: models_list
      description: The models that a run may use.
      parameters:
      - name: cursor
        in: query
        schema:
          type: string
        description: From a `next` link.
      - name: limit
        in: query
        schema:
          type: integer
          minimum: 1
          description: At most 1,000 are returned.
      tags:
      - runs
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedModelSpecList'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '503':
          $ref: '#/components/responses/Unavailable'
  /api/notes:
    get:
      operationId: notes_list
      description: The user's notes and lessons, newest first.
      parameters:
      - name: cursor
        in: query
        schema:
          type: string
        description: From a `next` link.
      - name: limit
        in: query
        schema:
          type: integer
          minimum: 1
          description: At most 1,000 are returned.
      - in: query
        name: origin
        schema:
          type: string
          enum:
          - learned
          - written
      - in: query
        name: q
        schema:
          type: string
        description: Words that the title or the content holds.
      tags:
      - planning
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedNoteList'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '503':
          $ref: '#/components/responses/Unavailable'
    post:
      operationId: notes_create
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          maxLength: 255
        description: The same request with the same key has one effect and the same
          answer.
      tags:
      - planning
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NoteRequest'
        required: true
      security:
      - token: []
      - cookieAuth: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Note'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/notes/{note_id}:
    get:
      operationId: notes_retrieve
      parameters:
      - in: path
        name: note_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - planning
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Note'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unavailable'
    put:
      operationId: notes_update
      parameters:
      - in: path
        name: note_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - planning
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NoteRequest'
        required: true
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Note'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
    patch:
      operationId: notes_partial_update
      parameters:
      - in: path
        name: note_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - planning
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PatchedNoteRequest'
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Note'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
    delete:
      operationId: notes_destroy
      description: Plans that draw on it stop sending it from their next step.
      parameters:
      - in: path
        name: note_id
        schema:
          type: string
          format: uuid
        required: true
      - in: query
        name: revision
        schema:
          type: integer
        description: Only if the note is still at this revision.
      tags:
      - planning
      security:
      - token: []
      - cookieAuth: []
      responses:
        '204':
          description: No response body
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/plan:
    get:
      operationId: plan_list
      parameters:
      - name: cursor
        in: query
        schema:
          type: string
        description: From a `next` link.
      - name: limit
        in: query
        schema:
          type: integer
          minimum: 1
          description: At most 1,000 are returned.
      tags:
      - planning
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedRunList'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '503':
          $ref: '#/components/responses/Unavailable'
    post:
      operationId: plan_create
      description: Start a plan. One iteration runs with no approval; more wait at
        a proposal.
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          maxLength: 255
        description: The same request with the same key has one effect and the same
          answer.
      - in: query
        name: wait
        schema:
          type: number
          minimum: 0
          maximum: 600
        description: Hold the answer for up to so many seconds, until the run is not
          queued, running or answering.
      tags:
      - planning
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewPlanRequest'
        required: true
      security:
      - token: []
      - cookieAuth: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Plan'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/plan/{plan_id}:
    get:
      operationId: plan_retrieve
      parameters:
      - in: path
        name: plan_id
        schema:
          type: string
          format: uuid
        required: true
      - in: query
        name: wait
        schema:
          type: number
          minimum: 0
          maximum: 600
        description: Hold the answer for up to so many seconds, until the run is not
          queued, running or answering.
      tags:
      - planning
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Plan'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unavailable'
  /api/plan/{plan_id}/ask:
    post:
      operationId: plan_ask_create
      description: Ask about the plan or its documents. `answers` gains an entry,
        and the plan stays as it is.
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          maxLength: 255
        description: The same request with the same key has one effect and the same
          answer.
      - in: path
        name: plan_id
        schema:
          type: string
          format: uuid
        required: true
      - in: query
        name: wait
        schema:
          type: number
          minimum: 0
          maximum: 600
        description: Hold the answer for up to so many seconds, until the run is not
          queued, running or answering.
      tags:
      - planning
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/QuestionRequest'
        required: true
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Plan'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/plan/{plan_id}/export.docx:
    get:
      operationId: plan_export_docx
      description: The plan as it stands, with its open issues and the quotes that
        it cites.
      parameters:
      - in: path
        name: plan_id
        schema:
          type: string
          format: uuid
        required: true
      - in: query
        name: version
        schema:
          type: integer
        description: An earlier version of the plan, counted from 1.
      tags:
      - planning
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/vnd.openxmlformats-officedocument.wordprocessingml.document:
              schema:
                type: string
                format: binary
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unavailable'
  /api/plan/{plan_id}/export.html:
    get:
      operationId: plan_export_html
      description: The plan as it stands, with its open issues and the quotes that
        it cites.
      parameters:
      - in: path
        name: plan_id
        schema:
          type: string
          format: uuid
        required: true
      - in: query
        name: quotes
        schema:
          type: boolean
        description: List each quote in full under its reference.
      - in: query
        name: version
        schema:
          type: integer
        description: An earlier version of the plan, counted from 1.
      tags:
      - planning
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            text/html:
              schema:
                type: string
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unavailable'
  /api/plan/{plan_id}/export.md:
    get:
      operationId: plan_export_md_retrieve
      description: The plan as it stands, with its open issues and the quotes that
        it cites.
      parameters:
      - in: path
        name: plan_id
        schema:
          type: string
          format: uuid
        required: true
      - in: query
        name: version
        schema:
          type: integer
        description: An earlier version of the plan, counted from 1.
      tags:
      - planning
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            text/markdown:
              schema:
                type: string
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unavailable'
  /api/plan/{plan_id}/refine:
    post:
      operationId: plan_refine_create
      description: Run one more iteration on a completed or rejected plan.
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          maxLength: 255
        description: The same request with the same key has one effect and the same
          answer.
      - in: path
        name: plan_id
        schema:
          type: string
          format: uuid
        required: true
      - in: query
        name: wait
        schema:
          type: number
          minimum: 0
          maximum: 600
        description: Hold the answer for up to so many seconds, until the run is not
          queued, running or answering.
      tags:
      - planning
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/RefineRequest'
        required: true
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Plan'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/plan/{plan_id}/tasks:
    get:
      operationId: plan_tasks_list
      description: Empty until the plan has first completed.
      parameters:
      - name: cursor
        in: query
        schema:
          type: string
        description: From a `next` link.
      - name: limit
        in: query
        schema:
          type: integer
          minimum: 1
          description: At most 1,000 are returned.
      - in: path
        name: plan_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - planning
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedTaskList'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unavailable'
  /api/plan/{plan_id}/tasks.csv:
    get:
      operationId: plan_tasks_csv_retrieve
      parameters:
      - in: path
        name: plan_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - planning
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            text/csv:
              schema:
                type: string
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unavailable'
  /api/plan/{plan_id}/tasks/{number}:
    patch:
      operationId: plan_tasks_partial_update
      parameters:
      - in: path
        name: number
        schema:
          type: integer
        required: true
      - in: path
        name: plan_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - planning
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/TaskChangeRequest'
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Task'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/plan/{plan_id}/tasks/{number}/start:
    post:
      operationId: plan_tasks_start_create
      description: Start a change or a research for it, as a child of the plan that
        is told the plan. `wait` is for that run.
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          maxLength: 255
        description: The same request with the same key has one effect and the same
          answer.
      - in: path
        name: number
        schema:
          type: integer
        required: true
      - in: path
        name: plan_id
        schema:
          type: string
          format: uuid
        required: true
      - in: query
        name: wait
        schema:
          type: number
          minimum: 0
          maximum: 600
        description: Hold the answer for up to so many seconds, until the run is not
          queued, running or answering.
      tags:
      - planning
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/TaskStartRequest'
      security:
      - token: []
      - cookieAuth: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Task'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/projects:
    get:
      operationId: projects_list
      description: Takes files as JSON or a zip, byte for byte.
      parameters:
      - in: query
        name: checkout
        schema:
          type: string
        description: Only your own that were imported with this key.
      - name: cursor
        in: query
        schema:
          type: string
        description: From a `next` link.
      - name: limit
        in: query
        schema:
          type: integer
          minimum: 1
          description: At most 1,000 are returned.
      tags:
      - projects
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedProjectList'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '503':
          $ref: '#/components/responses/Unavailable'
    post:
      operationId: projects_create
      description: Import a project. Its files become version 1.
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          maxLength: 255
        description: The same request with the same key has one effect and the same
          answer.
      tags:
      - projects
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ImportRequest'
          multipart/form-data:
            schema:
              $ref: '#/components/schemas/ImportRequest'
        required: true
      security:
      - token: []
      - cookieAuth: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ImportedProject'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/projects/{project_id}:
    get:
      operationId: projects_retrieve
      parameters:
      - in: path
        name: project_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - projects
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Project'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unavailable'
    patch:
      operationId: projects_partial_update
      parameters:
      - in: path
        name: project_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - projects
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ProjectChangeRequest'
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Project'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
    delete:
      operationId: projects_destroy
      description: Delete the project with all its versions.
      parameters:
      - in: path
        name: project_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - projects
      security:
      - token: []
      - cookieAuth: []
      responses:
        '204':
          description: No response body
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/projects/{project_id}/versions:
    get:
      operationId: projects_versions_list
      description: Oldest first.
      parameters:
      - name: cursor
        in: query
        schema:
          type: string
        description: From a `next` link.
      - name: limit
        in: query
        schema:
          type: integer
          minimum: 1
          description: At most 1,000 are returned.
      - in: path
        name: project_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - projects
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedGenerationList'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unavailable'
  /api/research:
    get:
      operationId: research_list
      parameters:
      - name: cursor
        in: query
        schema:
          type: string
        description: From a `next` link.
      - name: limit
        in: query
        schema:
          type: integer
          minimum: 1
          description: At most 1,000 are returned.
      tags:
      - research
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedRunList'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '503':
          $ref: '#/components/responses/Unavailable'
    post:
      operationId: research_create
      description: Start research on the sources that the batch has now. A given plan
        needs no approval.
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          maxLength: 255
        description: The same request with the same key has one effect and the same
          answer.
      - in: query
        name: wait
        schema:
          type: number
          minimum: 0
          maximum: 600
        description: Hold the answer for up to so many seconds, until the run is not
          queued, running or answering.
      tags:
      - research
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewResearchRequest'
        required: true
      security:
      - token: []
      - cookieAuth: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Research'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/research/{session_id}:
    get:
      operationId: research_retrieve
      parameters:
      - in: path
        name: session_id
        schema:
          type: string
          format: uuid
        required: true
      - in: query
        name: wait
        schema:
          type: number
          minimum: 0
          maximum: 600
        description: Hold the answer for up to so many seconds, until the run is not
          queued, running or answering.
      tags:
      - research
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Research'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unavailable'
  /api/research/{session_id}/ask:
    post:
      operationId: research_ask_create
      description: Answer a follow-up question, in `answers`. The steps and the report
        stay as they are.
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          maxLength: 255
        description: The same request with the same key has one effect and the same
          answer.
      - in: path
        name: session_id
        schema:
          type: string
          format: uuid
        required: true
      - in: query
        name: wait
        schema:
          type: number
          minimum: 0
          maximum: 600
        description: Hold the answer for up to so many seconds, until the run is not
          queued, running or answering.
      tags:
      - research
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ResearchQuestionRequest'
        required: true
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Research'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/research/{session_id}/documents/{phase_key}:
    get:
      operationId: research_documents_retrieve
      description: The text that an editor's range refers to.
      parameters:
      - in: path
        name: phase_key
        schema:
          type: string
        required: true
      - in: path
        name: session_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - research
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Document'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unavailable'
  /api/research/{session_id}/export.docx:
    get:
      operationId: research_export_docx
      description: The report, with its references.
      parameters:
      - in: path
        name: session_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - research
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/vnd.openxmlformats-officedocument.wordprocessingml.document:
              schema:
                type: string
                format: binary
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unavailable'
  /api/research/{session_id}/export.html:
    get:
      operationId: research_export_html
      description: The report, with its references.
      parameters:
      - in: query
        name: quotes
        schema:
          type: boolean
        description: List each quote in full under its reference.
      - in: path
        name: session_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - research
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            text/html:
              schema:
                type: string
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unavailable'
  /api/research/{session_id}/export.md:
    get:
      operationId: research_export_markdown
      description: The report, with its references.
      parameters:
      - in: query
        name: quotes
        schema:
          type: boolean
        description: List each quote in full under its reference.
      - in: path
        name: session_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - research
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            text/markdown:
              schema:
                type: string
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unavailable'
  /api/research/{session_id}/refresh:
    post:
      operationId: research_refresh_create
      description: Take in the batch's new and replaced sources, and rerun the steps
        that read changed text, or now would.
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          maxLength: 255
        description: The same request with the same key has one effect and the same
          answer.
      - in: path
        name: session_id
        schema:
          type: string
          format: uuid
        required: true
      - in: query
        name: wait
        schema:
          type: number
          minimum: 0
          maximum: 600
        description: Hold the answer for up to so many seconds, until the run is not
          queued, running or answering.
      tags:
      - research
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/RerunRequest'
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Edited'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/research/{session_id}/report:
    patch:
      operationId: research_report_partial_update
      description: Replace the report with a person's own text, which is pinned.
      parameters:
      - in: path
        name: session_id
        schema:
          type: string
          format: uuid
        required: true
      - in: query
        name: wait
        schema:
          type: number
          minimum: 0
          maximum: 600
        description: Hold the answer for up to so many seconds, until the run is not
          queued, running or answering.
      tags:
      - research
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/EditReportRequest'
        required: true
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Edited'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/research/{session_id}/report/rerun:
    post:
      operationId: research_report_rerun_create
      description: Replace the report, even if it is pinned.
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          maxLength: 255
        description: The same request with the same key has one effect and the same
          answer.
      - in: path
        name: session_id
        schema:
          type: string
          format: uuid
        required: true
      - in: query
        name: wait
        schema:
          type: number
          minimum: 0
          maximum: 600
        description: Hold the answer for up to so many seconds, until the run is not
          queued, running or answering.
      tags:
      - research
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/DryRunRequest'
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Edited'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/research/{session_id}/report/restore:
    post:
      operationId: research_report_restore_create
      description: Make an earlier version of the report the newest, which is pinned.
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          maxLength: 255
        description: The same request with the same key has one effect and the same
          answer.
      - in: path
        name: session_id
        schema:
          type: string
          format: uuid
        required: true
      - in: query
        name: wait
        schema:
          type: number
          minimum: 0
          maximum: 600
        description: Hold the answer for up to so many seconds, until the run is not
          queued, running or answering.
      tags:
      - research
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/RestoreReportRequest'
        required: true
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Edited'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/research/{session_id}/sources/{source_id}:
    post:
      operationId: research_sources_create
      description: Put back a source that was taken out, and rerun the steps that
        would now read it.
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          maxLength: 255
        description: The same request with the same key has one effect and the same
          answer.
      - in: path
        name: session_id
        schema:
          type: string
          format: uuid
        required: true
      - in: path
        name: source_id
        schema:
          type: string
          format: uuid
        required: true
      - in: query
        name: wait
        schema:
          type: number
          minimum: 0
          maximum: 600
        description: Hold the answer for up to so many seconds, until the run is not
          queued, running or answering.
      tags:
      - research
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/RerunRequest'
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Edited'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
    delete:
      operationId: research_sources_destroy
      description: Take a source out of this research, and rerun what read it. It
        stays in the batch.
      parameters:
      - in: query
        name: dry_run
        schema:
          type: boolean
          default: false
        description: Say what would rerun, and change nothing.
      - in: query
        name: regenerate_report
        schema:
          type: boolean
          default: true
      - in: query
        name: revision
        schema:
          type:
          - integer
          - 'null'
          minimum: 0
      - in: path
        name: session_id
        schema:
          type: string
          format: uuid
        required: true
      - in: path
        name: source_id
        schema:
          type: string
          format: uuid
        required: true
      - in: query
        name: wait
        schema:
          type: number
          minimum: 0
          maximum: 600
        description: Hold the answer for up to so many seconds, until the run is not
          queued, running or answering.
      tags:
      - research
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Edited'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/research/{session_id}/steps:
    post:
      operationId: research_steps_create
      description: Add a step.
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          maxLength: 255
        description: The same request with the same key has one effect and the same
          answer.
      - in: path
        name: session_id
        schema:
          type: string
          format: uuid
        required: true
      - in: query
        name: wait
        schema:
          type: number
          minimum: 0
          maximum: 600
        description: Hold the answer for up to so many seconds, until the run is not
          queued, running or answering.
      tags:
      - research
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewStepRequest'
        required: true
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Edited'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
    patch:
      operationId: research_steps_edit_several
      description: 'Edit several steps at once: all of them, or none.'
      parameters:
      - in: path
        name: session_id
        schema:
          type: string
          format: uuid
        required: true
      - in: query
        name: wait
        schema:
          type: number
          minimum: 0
          maximum: 600
        description: Hold the answer for up to so many seconds, until the run is not
          queued, running or answering.
      tags:
      - research
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/EditStepsRequest'
        required: true
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Edited'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/research/{session_id}/steps/{step_id}:
    patch:
      operationId: research_steps_partial_update
      description: Edit a step. It and the steps that depend on it run again.
      parameters:
      - in: path
        name: session_id
        schema:
          type: string
          format: uuid
        required: true
      - in: path
        name: step_id
        schema:
          type: integer
        required: true
      - in: query
        name: wait
        schema:
          type: number
          minimum: 0
          maximum: 600
        description: Hold the answer for up to so many seconds, until the run is not
          queued, running or answering.
      tags:
      - research
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/EditStepRequest'
        required: true
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Edited'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
    delete:
      operationId: research_steps_destroy
      description: Drop a step that no other depends on. Its options go in the query
        or in a JSON body.
      parameters:
      - in: query
        name: dry_run
        schema:
          type: boolean
          default: false
        description: Say what would rerun, and change nothing.
      - in: query
        name: regenerate_report
        schema:
          type: boolean
          default: true
      - in: query
        name: revision
        schema:
          type:
          - integer
          - 'null'
          minimum: 0
      - in: path
        name: session_id
        schema:
          type: string
          format: uuid
        required: true
      - in: path
        name: step_id
        schema:
          type: integer
        required: true
      - in: query
        name: wait
        schema:
          type: number
          minimum: 0
          maximum: 600
        description: Hold the answer for up to so many seconds, until the run is not
          queued, running or answering.
      tags:
      - research
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Edited'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/research/{session_id}/steps/{step_id}/rerun:
    post:
      operationId: research_steps_rerun_create
      description: Replace the step's findings, even if they are pinned.
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          maxLength: 255
        description: The same request with the same key has one effect and the same
          answer.
      - in: path
        name: session_id
        schema:
          type: string
          format: uuid
        required: true
      - in: path
        name: step_id
        schema:
          type: integer
        required: true
      - in: query
        name: wait
        schema:
          type: number
          minimum: 0
          maximum: 600
        description: Hold the answer for up to so many seconds, until the run is not
          queued, running or answering.
      tags:
      - research
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/RerunRequest'
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Edited'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/research/{session_id}/steps/{step_id}/restore:
    post:
      operationId: research_steps_restore_create
      description: Make an earlier version of the findings the newest, which is pinned.
        Its goal comes back too.
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          maxLength: 255
        description: The same request with the same key has one effect and the same
          answer.
      - in: path
        name: session_id
        schema:
          type: string
          format: uuid
        required: true
      - in: path
        name: step_id
        schema:
          type: integer
        required: true
      - in: query
        name: wait
        schema:
          type: number
          minimum: 0
          maximum: 600
        description: Hold the answer for up to so many seconds, until the run is not
          queued, running or answering.
      tags:
      - research
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/RestoreFindingsRequest'
        required: true
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Edited'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/research/{session_id}/suggest:
    post:
      operationId: research_suggest_create
      description: Have a selection rewritten, and change nothing. It waits by default.
        editor/apply takes the answer.
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          maxLength: 255
        description: The same request with the same key has one effect and the same
          answer.
      - in: path
        name: session_id
        schema:
          type: string
          format: uuid
        required: true
      - in: query
        name: wait
        schema:
          type: number
          minimum: 0
          maximum: 600
        description: Hold the answer for up to so many seconds, until the run is not
          queued, running or answering.
      tags:
      - research
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewSuggestionRequest'
        required: true
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Suggestion'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/research/editor/apply:
    post:
      operationId: research_editor_apply_create
      description: Replace a range of the plan, a goal, a step's findings or the report.
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          maxLength: 255
        description: The same request with the same key has one effect and the same
          answer.
      - in: query
        name: wait
        schema:
          type: number
          minimum: 0
          maximum: 600
        description: Hold the answer for up to so many seconds, until the run is not
          queued, running or answering.
      tags:
      - research
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/SelectionRequest'
        required: true
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Edited'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/roles:
    get:
      operationId: roles_list
      description: Takes and gives JSON or YAML.
      parameters:
      - name: cursor
        in: query
        schema:
          type: string
        description: From a `next` link.
      - name: limit
        in: query
        schema:
          type: integer
          minimum: 1
          description: At most 1,000 are returned.
      tags:
      - flows
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedRoleList'
            application/yaml:
              schema:
                $ref: '#/components/schemas/PaginatedRoleList'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '503':
          $ref: '#/components/responses/Unavailable'
    post:
      operationId: roles_create
      description: Takes and gives JSON or YAML.
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          maxLength: 255
        description: The same request with the same key has one effect and the same
          answer.
      tags:
      - flows
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/RoleRequest'
          application/yaml:
            schema:
              $ref: '#/components/schemas/RoleRequest'
          application/x-yaml:
            schema:
              $ref: '#/components/schemas/RoleRequest'
          text/yaml:
            schema:
              $ref: '#/components/schemas/RoleRequest'
          text/x-yaml:
            schema:
              $ref: '#/components/schemas/RoleRequest'
        required: true
      security:
      - token: []
      - cookieAuth: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Role'
            application/yaml:
              schema:
                $ref: '#/components/schemas/Role'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/roles/{role_id}:
    get:
      operationId: roles_retrieve
      description: Takes and gives JSON or YAML.
      parameters:
      - in: path
        name: role_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - flows
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Role'
            application/yaml:
              schema:
                $ref: '#/components/schemas/Role'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unavailable'
    put:
      operationId: roles_update
      description: Takes and gives JSON or YAML.
      parameters:
      - in: path
        name: role_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - flows
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/RoleRequest'
          application/yaml:
            schema:
              $ref: '#/components/schemas/RoleRequest'
          application/x-yaml:
            schema:
              $ref: '#/components/schemas/RoleRequest'
          text/yaml:
            schema:
              $ref: '#/components/schemas/RoleRequest'
          text/x-yaml:
            schema:
              $ref: '#/components/schemas/RoleRequest'
        required: true
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Role'
            application/yaml:
              schema:
                $ref: '#/components/schemas/Role'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
    patch:
      operationId: roles_partial_update
      description: Takes and gives JSON or YAML.
      parameters:
      - in: path
        name: role_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - flows
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PatchedRoleRequest'
          application/yaml:
            schema:
              $ref: '#/components/schemas/PatchedRoleRequest'
          application/x-yaml:
            schema:
              $ref: '#/components/schemas/PatchedRoleRequest'
          text/yaml:
            schema:
              $ref: '#/components/schemas/PatchedRoleRequest'
          text/x-yaml:
            schema:
              $ref: '#/components/schemas/PatchedRoleRequest'
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Role'
            application/yaml:
              schema:
                $ref: '#/components/schemas/Role'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
    delete:
      operationId: roles_destroy
      description: Takes and gives JSON or YAML.
      parameters:
      - in: query
        name: revision
        schema:
          type: integer
        description: Delete it only if it is still at this revision.
      - in: path
        name: role_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - flows
      security:
      - token: []
      - cookieAuth: []
      responses:
        '204':
          description: No response body
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/runs:
    get:
      operationId: runs_list
      description: The user's runs and those shared with them, newest first.
      parameters:
      - name: cursor
        in: query
        schema:
          type: string
        description: From a `next` link.
      - in: query
        name: inbox
        schema:
          type: string
          enum:
          - 'true'
        description: Only those that wait for something that you may do.
      - in: query
        name: kind
        schema:
          type: string
      - name: limit
        in: query
        schema:
          type: integer
          minimum: 1
          description: At most 1,000 are returned.
      - in: query
        name: parent
        schema:
          type: string
          format: uuid
        description: That run's children, which are otherwise left out.
      - in: query
        name: q
        schema:
          type: string
        description: Words that the title holds.
      - in: query
        name: status
        schema:
          type: string
          enum:
          - cancelled
          - completed
          - failed
          - paused
          - queued
          - rejected
          - running
          - waiting
      - in: query
        name: text
        schema:
          type: string
          maxLength: 200
        description: Words that the result holds.
      tags:
      - runs
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedRunList'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '404':
          $ref: '#/components/responses/NotFound'
        '503':
          $ref: '#/components/responses/Unavailable'
  /api/runs/{run_id}:
    get:
      operationId: runs_retrieve
      description: One run, with its kind's own fields too.
      parameters:
      - in: path
        name: run_id
        schema:
          type: string
          format: uuid
        required: true
      - in: query
        name: wait
        schema:
          type: number
          minimum: 0
          maximum: 600
        description: Hold the answer for up to so many seconds, until the run is not
          queued, running or answering.
      tags:
      - runs
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Run'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unavailable'
    patch:
      operationId: runs_partial_update
      description: Rename it.
      parameters:
      - in: path
        name: run_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - runs
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/TitleRequest'
        required: true
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Run'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
    delete:
      operationId: runs_destroy
      parameters:
      - in: path
        name: run_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - runs
      security:
      - token: []
      - cookieAuth: []
      responses:
        '204':
          description: No response body
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/runs/{run_id}/artifacts:
    get:
      operationId: runs_artifacts_list
      description: Every version of every artifact, oldest first.
      parameters:
      - name: cursor
        in: query
        schema:
          type: string
        description: From a `next` link.
      - name: limit
        in: query
        schema:
          type: integer
          minimum: 1
          description: At most 1,000 are returned.
      - in: path
        name: run_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - runs
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedArtifactList'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unavailable'
  /api/runs/{run_id}/control:
    post:
      operationId: runs_control_create
      description: Pause, resume, cancel or retry, optionally with a new budget or
        model. `update` changes only those.
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          maxLength: 255
        description: The same request with the same key has one effect and the same
          answer.
      - in: path
        name: run_id
        schema:
          type: string
          format: uuid
        required: true
      - in: query
        name: wait
        schema:
          type: number
          minimum: 0
          maximum: 600
        description: Hold the answer for up to so many seconds, until the run is not
          queued, running or answering.
      tags:
      - runs
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ControlRequest'
        required: true
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Run'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/runs/{run_id}/events:
    get:
      operationId: runs_events_list
      description: 'Events after a number. With `Accept: text/event-stream`, a live
        stream that honours `Last-Event-ID`.'
      parameters:
      - in: header
        name: Last-Event-ID
        schema:
          type: integer
          minimum: 0
        description: Overrides `after`.
      - in: query
        name: after
        schema:
          type: integer
          minimum: 0
        description: The `seq` of the last event that you have.
      - in: query
        name: limit
        schema:
          type: integer
          minimum: 1
          description: At most 1,000 are returned.
      - in: path
        name: run_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - runs
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                type: object
                required:
                - results
                - next
                properties:
                  results:
                    type: array
                    items:
                      $ref: '#/components/schemas/StoredEvent'
                  next:
                    type:
                    - string
                    - 'null'
            text/event-stream:
              schema:
                type: string
                description: The data of each is an `Event`.
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unavailable'
  /api/runs/{run_id}/gates:
    get:
      operationId: runs_gates_list
      description: Every question that the run has asked, oldest first, with who decided
        it and what they said.
      parameters:
      - name: cursor
        in: query
        schema:
          type: string
        description: From a `next` link.
      - name: limit
        in: query
        schema:
          type: integer
          minimum: 1
          description: At most 1,000 are returned.
      - in: path
        name: run_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - runs
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedGateRecordList'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unavailable'
  /api/runs/{run_id}/messages:
    post:
      operationId: runs_messages_create
      description: A word to a run that has not ended. Every later prompt has it.
        It is listed as a `steer` step.
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          maxLength: 255
        description: The same request with the same key has one effect and the same
          answer.
      - in: path
        name: run_id
        schema:
          type: string
          format: uuid
        required: true
      - in: query
        name: wait
        schema:
          type: number
          minimum: 0
          maximum: 600
        description: Hold the answer for up to so many seconds, until the run is not
          queued, running or answering.
      tags:
      - runs
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/RemarkRequest'
        required: true
      security:
      - token: []
      - cookieAuth: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Run'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/runs/{run_id}/result:
    get:
      operationId: runs_result_retrieve
      description: What a completed run of any kind made, as it stands after any edits.
        A 409 until then.
      parameters:
      - in: path
        name: run_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - runs
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/RunResult'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unavailable'
  /api/runs/{run_id}/steps:
    get:
      operationId: runs_steps_list
      description: Every executed step, oldest first, failed and superseded tries
        included.
      parameters:
      - name: cursor
        in: query
        schema:
          type: string
        description: From a `next` link.
      - name: limit
        in: query
        schema:
          type: integer
          minimum: 1
          description: At most 1,000 are returned.
      - in: path
        name: run_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - runs
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedStepLogList'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unavailable'
  /api/runs/{run_id}/steps/{log_id}:
    get:
      operationId: runs_steps_retrieve
      description: One step, with the exact messages that were sent, if the run is
        yours or its share has `prompts`.
      parameters:
      - in: path
        name: log_id
        schema:
          type: string
          format: uuid
        required: true
      - in: path
        name: run_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - runs
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/StepLogDetail'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unavailable'
  /api/schedules:
    get:
      operationId: schedules_list
      parameters:
      - name: cursor
        in: query
        schema:
          type: string
        description: From a `next` link.
      - name: limit
        in: query
        schema:
          type: integer
          minimum: 1
          description: At most 1,000 are returned.
      tags:
      - runs
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedScheduleList'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '503':
          $ref: '#/components/responses/Unavailable'
    post:
      operationId: schedules_create
      description: Refresh a research or a table, or play a flow, at set times.
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          maxLength: 255
        description: The same request with the same key has one effect and the same
          answer.
      tags:
      - runs
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewScheduleRequest'
        required: true
      security:
      - token: []
      - cookieAuth: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Schedule'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/schedules/{schedule_id}:
    get:
      operationId: schedules_retrieve
      parameters:
      - in: path
        name: schedule_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - runs
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Schedule'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unavailable'
    patch:
      operationId: schedules_partial_update
      parameters:
      - in: path
        name: schedule_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - runs
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ScheduleChangeRequest'
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Schedule'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
    delete:
      operationId: schedules_destroy
      parameters:
      - in: path
        name: schedule_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - runs
      security:
      - token: []
      - cookieAuth: []
      responses:
        '204':
          description: No response body
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/sessions:
    get:
      operationId: sessions_list
      parameters:
      - name: cursor
        in: query
        schema:
          type: string
        description: From a `next` link.
      - name: limit
        in: query
        schema:
          type: integer
          minimum: 1
          description: At most 1,000 are returned.
      tags:
      - flows
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedRunList'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '503':
          $ref: '#/components/responses/Unavailable'
    post:
      operationId: sessions_create
      description: Start a session. Without `autoplay` it is paused.
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          maxLength: 255
        description: The same request with the same key has one effect and the same
          answer.
      - in: query
        name: wait
        schema:
          type: number
          minimum: 0
          maximum: 600
        description: Hold the answer for up to so many seconds, until the run is not
          queued, running or answering.
      tags:
      - flows
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewSessionRequest'
        required: true
      security:
      - token: []
      - cookieAuth: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Session'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/sessions/{session_id}:
    get:
      operationId: sessions_retrieve
      parameters:
      - in: path
        name: session_id
        schema:
          type: string
          format: uuid
        required: true
      - in: query
        name: wait
        schema:
          type: number
          minimum: 0
          maximum: 600
        description: Hold the answer for up to so many seconds, until the run is not
          queued, running or answering.
      tags:
      - flows
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Session'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unavailable'
  /api/sessions/{session_id}/ask:
    post:
      operationId: sessions_ask_create
      description: Ask about the session or its documents. `answers` gains an entry,
        and no role sees it.
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          maxLength: 255
        description: The same request with the same key has one effect and the same
          answer.
      - in: path
        name: session_id
        schema:
          type: string
          format: uuid
        required: true
      - in: query
        name: wait
        schema:
          type: number
          minimum: 0
          maximum: 600
        description: Hold the answer for up to so many seconds, until the run is not
          queued, running or answering.
      tags:
      - flows
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/QuestionRequest'
        required: true
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Session'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/sessions/{session_id}/branch:
    post:
      operationId: sessions_branch_create
      description: Start a new session that goes on after one of this session's messages,
        optionally rewritten.
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          maxLength: 255
        description: The same request with the same key has one effect and the same
          answer.
      - in: path
        name: session_id
        schema:
          type: string
          format: uuid
        required: true
      - in: query
        name: wait
        schema:
          type: number
          minimum: 0
          maximum: 600
        description: Hold the answer for up to so many seconds, until the run is not
          queued, running or answering.
      tags:
      - flows
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/BranchRequest'
        required: true
      security:
      - token: []
      - cookieAuth: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Session'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/sessions/{session_id}/export.json:
    get:
      operationId: sessions_export_json_retrieve
      description: The transcript, with its quotes and tool calls. The JSON has the
        flow too.
      parameters:
      - in: path
        name: session_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - flows
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SessionExport'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unavailable'
  /api/sessions/{session_id}/export.md:
    get:
      operationId: sessions_export_md_retrieve
      description: The transcript, with its quotes and tool calls. The JSON has the
        flow too.
      parameters:
      - in: path
        name: session_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - flows
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            text/markdown:
              schema:
                type: string
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unavailable'
  /api/sessions/{session_id}/messages:
    get:
      operationId: sessions_messages_list
      parameters:
      - name: cursor
        in: query
        schema:
          type: string
        description: From a `next` link.
      - name: limit
        in: query
        schema:
          type: integer
          minimum: 1
          description: At most 1,000 are returned.
      - in: path
        name: session_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - flows
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedMessageList'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unavailable'
  /api/sessions/{session_id}/run-next-step:
    post:
      operationId: sessions_run_next_step_create
      description: Play one step of a paused session, and answer with it. A 202 says
        that the wait ended before the step did.
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          maxLength: 255
        description: The same request with the same key has one effect and the same
          answer.
      - in: path
        name: session_id
        schema:
          type: string
          format: uuid
        required: true
      - in: query
        name: wait
        schema:
          type: number
          minimum: 0
          maximum: 600
        description: Hold the answer for up to so many seconds, until the run is not
          queued, running or answering.
      tags:
      - flows
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PlayedStep'
          description: ''
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PlayedStep'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/sessions/{session_id}/tool-calls:
    get:
      operationId: sessions_tool_calls_list
      description: Each try of each tool call that has ended.
      parameters:
      - name: cursor
        in: query
        schema:
          type: string
        description: From a `next` link.
      - name: limit
        in: query
        schema:
          type: integer
          minimum: 1
          description: At most 1,000 are returned.
      - in: path
        name: session_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - flows
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedToolCallList'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unavailable'
  /api/shares:
    get:
      operationId: shares_list
      parameters:
      - name: cursor
        in: query
        schema:
          type: string
        description: From a `next` link.
      - in: query
        name: id
        schema:
          type: string
          format: uuid
        description: Of what is shared.
      - in: query
        name: kind
        schema:
          enum:
          - run
          - project
          - batch
          - flow
          type: string
          minLength: 1
      - name: limit
        in: query
        schema:
          type: integer
          minimum: 1
          description: At most 1,000 are returned.
      - in: query
        name: received
        schema:
          type: boolean
          default: false
        description: Those given to you, and not those that you gave.
      tags:
      - runs
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedShareList'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '404':
          $ref: '#/components/responses/NotFound'
        '503':
          $ref: '#/components/responses/Unavailable'
    post:
      operationId: shares_create
      description: Share something of yours. Sharing it again with the same user or
        group replaces `role` and `prompts`.
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          maxLength: 255
        description: The same request with the same key has one effect and the same
          answer.
      tags:
      - runs
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewShareRequest'
        required: true
      security:
      - token: []
      - cookieAuth: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Share'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/shares/{share_id}:
    get:
      operationId: shares_retrieve
      parameters:
      - in: path
        name: share_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - runs
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Share'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unavailable'
    patch:
      operationId: shares_partial_update
      parameters:
      - in: path
        name: share_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - runs
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ShareRoleRequest'
        required: true
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Share'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
    delete:
      operationId: shares_destroy
      description: Take it back. Streams that it opened close within seconds.
      parameters:
      - in: path
        name: share_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - runs
      security:
      - token: []
      - cookieAuth: []
      responses:
        '204':
          description: No response body
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/sources/{source_id}:
    get:
      operationId: sources_retrieve
      parameters:
      - in: path
        name: source_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - knowledge
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SourceText'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unavailable'
    put:
      operationId: sources_update
      description: |-
        Replace it with a new version, which has a new id. The same content changes nothing.

        The old text stays for its citations, and is searched no more.
      parameters:
      - in: path
        name: source_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - knowledge
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewVersionRequest'
          multipart/form-data:
            schema:
              $ref: '#/components/schemas/NewVersionRequest'
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Source'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
    delete:
      operationId: sources_destroy
      description: |-
        The current version takes the earlier ones with it.

        A 409 while a run cites it, unless the run is a colleague's and you force it.
      parameters:
      - in: query
        name: force
        schema:
          type: boolean
          default: false
        description: Even if other people's runs use it. They keep their quotes.
      - in: path
        name: source_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - knowledge
      security:
      - token: []
      - cookieAuth: []
      responses:
        '204':
          description: No response body
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/sources/{source_id}/original:
    get:
      operationId: sources_original_retrieve
      description: The file as it was uploaded or fetched. A 404 for a source with
        no `filename`. Add `#page=N` for a PDF.
      parameters:
      - in: path
        name: source_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - knowledge
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/octet-stream:
              schema:
                type: string
                format: binary
            application/pdf:
              schema:
                type: string
                format: binary
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unavailable'
  /api/tables:
    get:
      operationId: tables_list
      parameters:
      - name: cursor
        in: query
        schema:
          type: string
        description: From a `next` link.
      - name: limit
        in: query
        schema:
          type: integer
          minimum: 1
          description: At most 1,000 are returned.
      tags:
      - tables
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedRunList'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '503':
          $ref: '#/components/responses/Unavailable'
    post:
      operationId: tables_create
      description: Ask the same questions of each source of a batch, or of each row
        given, or play a flow on each.
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          maxLength: 255
        description: The same request with the same key has one effect and the same
          answer.
      - in: query
        name: wait
        schema:
          type: number
          minimum: 0
          maximum: 600
        description: Hold the answer for up to so many seconds, until the run is not
          queued, running or answering.
      tags:
      - tables
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewTableRequest'
          multipart/form-data:
            schema:
              $ref: '#/components/schemas/NewTableRequest'
        required: true
      security:
      - token: []
      - cookieAuth: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Table'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/tables/{table_id}:
    get:
      operationId: tables_retrieve
      parameters:
      - in: path
        name: table_id
        schema:
          type: string
          format: uuid
        required: true
      - in: query
        name: wait
        schema:
          type: number
          minimum: 0
          maximum: 600
        description: Hold the answer for up to so many seconds, until the run is not
          queued, running or answering.
      tags:
      - tables
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Table'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unavailable'
    patch:
      operationId: tables_partial_update
      description: Replace the list of columns. Only new and changed ones run, and
        those that name them.
      parameters:
      - in: path
        name: table_id
        schema:
          type: string
          format: uuid
        required: true
      - in: query
        name: wait
        schema:
          type: number
          minimum: 0
          maximum: 600
        description: Hold the answer for up to so many seconds, until the run is not
          queued, running or answering.
      tags:
      - tables
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ColumnsEditRequest'
        required: true
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/EditedTable'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/tables/{table_id}/compare:
    get:
      operationId: tables_compare_retrieve
      description: Where two columns disagree, with each one's cost and time.
      parameters:
      - in: query
        name: a
        schema:
          type: string
          minLength: 1
        description: 'A column''s name. Default: the last but one.'
      - in: query
        name: b
        schema:
          type: string
          minLength: 1
        description: 'Default: the last.'
      - in: path
        name: table_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - tables
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Comparison'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unavailable'
  /api/tables/{table_id}/export.csv:
    get:
      operationId: tables_export_csv_retrieve
      description: Every row. All but Markdown have the quotes.
      parameters:
      - in: path
        name: table_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - tables
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            text/csv:
              schema:
                type: string
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unavailable'
  /api/tables/{table_id}/export.json:
    get:
      operationId: tables_export_json_retrieve
      description: Every row. All but Markdown have the quotes.
      parameters:
      - in: path
        name: table_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - tables
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/TableExport'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unavailable'
  /api/tables/{table_id}/export.md:
    get:
      operationId: tables_export_md_retrieve
      description: Every row. All but Markdown have the quotes.
      parameters:
      - in: path
        name: table_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - tables
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            text/markdown:
              schema:
                type: string
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unavailable'
  /api/tables/{table_id}/export.xlsx:
    get:
      operationId: tables_export_xlsx_retrieve
      description: Every row. All but Markdown have the quotes.
      parameters:
      - in: path
        name: table_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - tables
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/vnd.openxmlformats-officedocument.spreadsheetml.sheet:
              schema:
                type: string
                format: binary
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unavailable'
  /api/tables/{table_id}/refresh:
    post:
      operationId: tables_refresh_create
      description: Take in the batch's new and replaced sources.
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          maxLength: 255
        description: The same request with the same key has one effect and the same
          answer.
      - in: path
        name: table_id
        schema:
          type: string
          format: uuid
        required: true
      - in: query
        name: wait
        schema:
          type: number
          minimum: 0
          maximum: 600
        description: Hold the answer for up to so many seconds, until the run is not
          queued, running or answering.
      tags:
      - tables
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/TableEditRequest'
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/EditedTable'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/tables/{table_id}/rerun:
    post:
      operationId: tables_rerun_create
      description: 'Ask again for the cells of these `columns` and `rows`: at `retry`
        only the failed, and never a pinned one.'
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          maxLength: 255
        description: The same request with the same key has one effect and the same
          answer.
      - in: path
        name: table_id
        schema:
          type: string
          format: uuid
        required: true
      - in: query
        name: wait
        schema:
          type: number
          minimum: 0
          maximum: 600
        description: Hold the answer for up to so many seconds, until the run is not
          queued, running or answering.
      tags:
      - tables
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/CellsChoiceRequest'
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/EditedTable'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/tables/{table_id}/retry:
    post:
      operationId: tables_retry_create
      description: 'Ask again for the cells of these `columns` and `rows`: at `retry`
        only the failed, and never a pinned one.'
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          maxLength: 255
        description: The same request with the same key has one effect and the same
          answer.
      - in: path
        name: table_id
        schema:
          type: string
          format: uuid
        required: true
      - in: query
        name: wait
        schema:
          type: number
          minimum: 0
          maximum: 600
        description: Hold the answer for up to so many seconds, until the run is not
          queued, running or answering.
      tags:
      - tables
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/CellsChoiceRequest'
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/EditedTable'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/tables/{table_id}/rows:
    get:
      operationId: tables_rows_list
      parameters:
      - in: query
        name: column
        schema:
          type: string
          minLength: 1
        description: 'Where `q`, `status` and `value` look. Default: any.'
      - in: query
        name: descending
        schema:
          type: boolean
          default: false
      - in: query
        name: differ
        schema:
          type: string
          minLength: 1
        description: Only rows where this column and `column` disagree.
      - in: query
        name: limit
        schema:
          type: integer
          minimum: 1
          description: At most 1,000 are returned.
      - in: query
        name: offset
        schema:
          type: integer
        description: Rows to pass over.
      - in: query
        name: q
        schema:
          type: string
          maxLength: 200
        description: Words.
      - in: query
        name: sort
        schema:
          type: string
          minLength: 1
        description: A column's name, or `title`. Empty cells come last.
      - in: query
        name: status
        schema:
          enum:
          - pending
          - found
          - absent
          - stale
          - failed
          - pinned
          type: string
          minLength: 1
      - in: path
        name: table_id
        schema:
          type: string
          format: uuid
        required: true
      - in: query
        name: value
        schema:
          type: string
          minLength: 1
        description: A whole value, such as `true` or a choice.
      tags:
      - tables
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/TableRows'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unavailable'
    post:
      operationId: tables_rows_create
      description: Add to a table of given rows.
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          maxLength: 255
        description: The same request with the same key has one effect and the same
          answer.
      - in: path
        name: table_id
        schema:
          type: string
          format: uuid
        required: true
      - in: query
        name: wait
        schema:
          type: number
          minimum: 0
          maximum: 600
        description: Hold the answer for up to so many seconds, until the run is not
          queued, running or answering.
      tags:
      - tables
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewRowsRequest'
          multipart/form-data:
            schema:
              $ref: '#/components/schemas/NewRowsRequest'
        required: true
      security:
      - token: []
      - cookieAuth: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/EditedTable'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/tables/{table_id}/rows/{row}:
    get:
      operationId: tables_rows_retrieve
      parameters:
      - in: path
        name: row
        schema:
          type: integer
        required: true
      - in: path
        name: table_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - tables
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/TableRow'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unavailable'
    patch:
      operationId: tables_rows_partial_update
      description: Pin a person's values, or unpin them. Columns that name them run
        again.
      parameters:
      - in: path
        name: row
        schema:
          type: integer
        required: true
      - in: path
        name: table_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - tables
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/RowEditRequest'
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/EditedRow'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
    delete:
      operationId: tables_rows_destroy
      parameters:
      - in: path
        name: row
        schema:
          type: integer
        required: true
      - in: path
        name: table_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - tables
      security:
      - token: []
      - cookieAuth: []
      responses:
        '204':
          description: No response body
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/tools:
    get:
      operationId: tools_retrieve
      description: The tools that the user's roles may name.
      tags:
      - flows
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ToolList'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '503':
          $ref: '#/components/responses/Unavailable'
  /api/webhooks:
    get:
      operationId: webhooks_list
      parameters:
      - name: cursor
        in: query
        schema:
          type: string
        description: From a `next` link.
      - name: limit
        in: query
        schema:
          type: integer
          minimum: 1
          description: At most 1,000 are returned.
      tags:
      - runs
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedWebhookList'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '503':
          $ref: '#/components/responses/Unavailable'
    post:
      operationId: webhooks_create
      description: Hear of events in your runs, and in those shared with you. Signed
        as Standard Webhooks specifies.
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          maxLength: 255
        description: The same request with the same key has one effect and the same
          answer.
      tags:
      - runs
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/WebhookRequest'
        required: true
      security:
      - token: []
      - cookieAuth: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/NewWebhook'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/webhooks/{webhook_id}:
    get:
      operationId: webhooks_retrieve
      parameters:
      - in: path
        name: webhook_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - runs
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Webhook'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unavailable'
    patch:
      operationId: webhooks_partial_update
      parameters:
      - in: path
        name: webhook_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - runs
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PatchedWebhookRequest'
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Webhook'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
    delete:
      operationId: webhooks_destroy
      parameters:
      - in: path
        name: webhook_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - runs
      security:
      - token: []
      - cookieAuth: []
      responses:
        '204':
          description: No response body
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /api/webhooks/{webhook_id}/deliveries:
    get:
      operationId: webhooks_deliveries_list
      description: Newest first, each with its tries.
      parameters:
      - name: cursor
        in: query
        schema:
          type: string
        description: From a `next` link.
      - name: limit
        in: query
        schema:
          type: integer
          minimum: 1
          description: At most 1,000 are returned.
      - in: path
        name: webhook_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - runs
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedDeliveryList'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unavailable'
  /api/webhooks/{webhook_id}/test:
    post:
      operationId: webhooks_test_create
      description: Send it an event of the type `test`.
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          maxLength: 255
        description: The same request with the same key has one effect and the same
          answer.
      - in: path
        name: webhook_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - runs
      security:
      - token: []
      - cookieAuth: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Delivery'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedMediaType'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/DiskFull'
  /metrics:
    get:
      operationId: metrics
      description: Figures of the whole deployment, in Prometheus's text format. For
        staff.
      tags:
      - runs
      security:
      - token: []
      - cookieAuth: []
      responses:
        '200':
          content:
            text/plain:
              schema:
                type: string
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NotAuthenticated'
        '403':
          $ref: '#/components/responses/Forbidden'
        '503':
          $ref: '#/components/responses/Unavailable'
components:
  schemas:
    ActionEnum:
      enum:
      - pause
      - resume
      - cancel
      - retry
      - update
      type: string
    AddedSource:
      type: object
      description: The source that was added, or the first that a zip gave.
      properties:
        id:
          type: string
          format: uuid
          readOnly: true
        batch_id:
          type: string
          format: uuid
        title:
          type: string
          readOnly: true
        format:
          type: string
          readOnly: true
        url:
          type:
          - string
          - 'null'
        characters:
          type: integer
          readOnly: true
        pages:
          type:
          - integer
          - 'null'
          readOnly: true
        encoding:
          type:
          - string
          - 'null'
          readOnly: true
          description: How a text file's bytes were read.
        warnings:
          type: array
          items:
            type: string
          readOnly: true
          description: What could not be read.
        filename:
          type:
          - string
          - 'null'
          readOnly: true
          description: Of the original, if there is one to download.
        sha256:
          type:
          - string
          - 'null'
          readOnly: true
          description: Of the original's bytes.
        author_name:
          type:
          - string
          - 'null'
        replaces:
          type:
          - string
          - 'null'
          format: uuid
          description: The version before this one.
        replaced_at:
          type:
          - string
          - 'null'
          format: date-time
          readOnly: true
          description: Since then it serves only its citations.
        created_at:
          type: string
          format: date-time
          readOnly: true
        sources:
          type: array
          items:
            $ref: '#/components/schemas/Source'
          description: 'Only of a zip: every source that it gave.'
        refused:
          type: array
          items:
            type: string
          description: 'Only of a zip: each file that was left out, and why.'
      required:
      - batch_id
      - characters
      - created_at
      - encoding
      - filename
      - format
      - id
      - pages
      - replaced_at
      - replaces
      - sha256
      - title
      - url
      - warnings
    AgentModelsRequest:
      type: object
      properties:
        proposer:
          type:
          - string
          - 'null'
          maxLength: 500
        planner:
          type:
          - string
          - 'null'
          maxLength: 500
        executor:
          type:
          - string
          - 'null'
          maxLength: 500
        generator:
          type:
          - string
          - 'null'
          maxLength: 500
        verifier:
          type:
          - string
          - 'null'
          maxLength: 500
        answerer:
          type:
          - string
          - 'null'
          maxLength: 500
    AnswerRequest:
      type: object
      properties:
        decision:
          oneOf:
          - $ref: '#/components/schemas/Decision'
          - $ref: '#/components/schemas/BlankEnum'
          - $ref: '#/components/schemas/NullEnum'
        feedback:
          type:
          - string
          - 'null'
          maxLength: 20000
        text:
          type:
          - string
          - 'null'
          maxLength: 1000000
        result:
          description: For a gate that `takes_result`.
    AnswerResearchRequest:
      type: object
      properties:
        model:
          type:
          - string
          - 'null'
          maxLength: 500
        budget:
          oneOf:
          - $ref: '#/components/schemas/BudgetRequest'
          - type: 'null'
        question:
          type: string
          minLength: 1
          description: By default the answer's.
          maxLength: 10000
        style:
          type:
          - string
          - 'null'
          maxLength: 4000
        web_search:
          type: boolean
          description: 'Default: false.'
        auto_approve:
          type: boolean
          description: 'Default: false.'
        verify:
          type: boolean
          description: 'Have a model check each claim against its quotes. Default:
            false.'
        dig:
          type:
          - boolean
          - 'null'
          description: Ask for other searches even if a goal matches nothing. As verify.
        models:
          oneOf:
          - $ref: '#/components/schemas/PhaseModelsRequest'
          - type: 'null'
        plan:
          type:
          - array
          - 'null'
          items:
            $ref: '#/components/schemas/PlannedStepRequest'
          maxItems: 100
          minItems: 1
    Artifact:
      type: object
      properties:
        id:
          type: string
          format: uuid
          readOnly: true
        name:
          type: string
          readOnly: true
        version:
          type: integer
          readOnly: true
        author:
          allOf:
          - $ref: '#/components/schemas/AuthorEnum'
          readOnly: true
        author_name:
          type:
          - string
          - 'null'
        content:
          type: string
          readOnly: true
        data:
          readOnly: true
        created_at:
          type: string
          format: date-time
          readOnly: true
      required:
      - author
      - content
      - created_at
      - data
      - id
      - name
      - version
    AskRequest:
      type: object
      properties:
        model:
          type:
          - string
          - 'null'
          maxLength: 500
        budget:
          oneOf:
          - $ref: '#/components/schemas/BudgetRequest'
          - type: 'null'
        parent_generation_id:
          type: string
          format: uuid
        question:
          type: string
          minLength: 1
          maxLength: 100000
        include_paths:
          type:
          - array
          - 'null'
          items:
            type: string
            minLength: 1
            maxLength: 1000
          description: Files or folders to show the model first.
          maxItems: 500
        workspace:
          oneOf:
          - $ref: '#/components/schemas/WorkspaceRequest'
          - type: 'null'
          description: You answer the run's `command` gates.
        conversation:
          type: string
          description: Any key. The model is told the project's earlier turns that
            have it, and no others.
          maxLength: 1100
      required:
      - parent_generation_id
      - question
    AuthorEnum:
      enum:
      - model
      - person
      type: string
    Batch:
      type: object
      properties:
        id:
          type: string
          format: uuid
          readOnly: true
        name:
          type: string
          maxLength: 200
        source_count:
          type: integer
          readOnly: true
        characters:
          type: integer
          readOnly: true
        indexed:
          type: boolean
          readOnly: true
          description: False while search by meaning is being prepared.
        index_ahead:
          type: boolean
          description: If not, its search is prepared when it is first needed.
        created_at:
          type: string
          format: date-time
          readOnly: true
      required:
      - characters
      - created_at
      - id
      - indexed
      - name
      - source_count
    BatchDetail:
      type: object
      properties:
        id:
          type: string
          format: uuid
          readOnly: true
        name:
          type: string
          maxLength: 200
        source_count:
          type: integer
          readOnly: true
        characters:
          type: integer
          readOnly: true
        indexed:
          type: boolean
          readOnly: true
          description: False while search by meaning is being prepared.
        index_ahead:
          type: boolean
          description: If not, its search is prepared when it is first needed.
        created_at:
          type: string
          format: date-time
          readOnly: true
        search:
          allOf:
          - $ref: '#/components/schemas/BatchSearch'
          readOnly: true
        usage:
          allOf:
          - $ref: '#/components/schemas/EmbeddingUsage'
          readOnly: true
          description: Of a provider's embedding model.
        sources:
          type: array
          items:
            $ref: '#/components/schemas/Source'
          readOnly: true
      required:
      - characters
      - created_at
      - id
      - indexed
      - name
      - search
      - source_count
      - sources
      - usage
    BatchQuestionRequest:
      type: object
      properties:
        question:
          type: string
          minLength: 1
          maxLength: 20000
        model:
          type:
          - string
          - 'null'
          maxLength: 500
        budget:
          oneOf:
          - $ref: '#/components/schemas/BudgetRequest'
          - type: 'null'
        source_ids:
          type:
          - array
          - 'null'
          items:
            type: string
            format: uuid
          description: By default those of `after`, or else all.
          maxItems: 10000
          minItems: 1
        after:
          type:
          - string
          - 'null'
          format: uuid
          description: An earlier answer to go on from.
        verify:
          type:
          - boolean
          - 'null'
          description: Have a model check each claim. By default as `after`, or else
            false.
      required:
      - question
    BatchRequest:
      type: object
      properties:
        name:
          type: string
          minLength: 1
          maxLength: 200
        origin:
          type: string
          writeOnly: true
          description: Any key, to find it again with `?origin=`.
          maxLength: 64
        index_ahead:
          type: boolean
          description: If not, its search is prepared when it is first needed.
      required:
      - name
    BatchSearch:
      type: object
      properties:
        embedder:
          type:
          - string
          - 'null'
          description: Null if search by meaning is off.
        progress:
          type: number
          format: double
          description: The share of the passages that is prepared, from 0 to 1.
        notice:
          type:
          - string
          - 'null'
          description: Why search goes by words alone, in whole or part.
      required:
      - embedder
      - notice
      - progress
    BatchSearchRequest:
      type: object
      properties:
        embedder:
          type:
          - string
          - 'null'
          minLength: 1
          description: Null if search by meaning is off.
        progress:
          type: number
          format: double
          description: The share of the passages that is prepared, from 0 to 1.
        notice:
          type:
          - string
          - 'null'
          minLength: 1
          description: Why search goes by words alone, in whole or part.
      required:
      - embedder
      - notice
      - progress
    BlankEnum:
      enum:
      - ''
    BranchRequest:
      type: object
      properties:
        model:
          type:
          - string
          - 'null'
          maxLength: 500
        budget:
          oneOf:
          - $ref: '#/components/schemas/BudgetRequest'
          - type: 'null'
        message_id:
          type: string
          format: uuid
        content:
          type:
          - string
          - 'null'
          minLength: 1
          maxLength: 1000000
        autoplay:
          type: boolean
          description: 'Default: false.'
        replace_models:
          type:
          - object
          - 'null'
          additionalProperties:
            type: string
            minLength: 1
            maxLength: 500
          description: As for `control`.
      required:
      - message_id
    Budget:
      type: object
      properties:
        calls:
          type:
          - integer
          - 'null'
          maximum: 1000000000000
          minimum: 0
          format: int64
        tokens:
          type:
          - integer
          - 'null'
          maximum: 1000000000000000
          minimum: 0
          format: int64
        cost:
          type:
          - number
          - 'null'
          format: double
          maximum: 1000000000
          minimum: 0
          description: Dollars.
    BudgetRequest:
      type: object
      properties:
        calls:
          type:
          - integer
          - 'null'
          maximum: 1000000000000
          minimum: 0
          format: int64
        tokens:
          type:
          - integer
          - 'null'
          maximum: 1000000000000000
          minimum: 0
          format: int64
        cost:
          type:
          - number
          - 'null'
          format: double
          maximum: 1000000000
          minimum: 0
          description: Dollars.
    CellCounts:
      type: object
      properties:
        pending:
          type: integer
        found:
          type: integer
        absent:
          type: integer
        stale:
          type: integer
        failed:
          type: integer
      required:
      - absent
      - failed
      - found
      - pending
      - stale
    CellStatus:
      enum:
      - pending
      - stale
      - running
      - completed
      - failed
      type: string
    CellsChoiceRequest:
      type: object
      properties:
        dry_run:
          type: boolean
          description: 'Change nothing, and give only the `preview`. Default: false.'
        columns:
          type: array
          items:
            type: string
            minLength: 1
          maxItems: 50
        rows:
          type: array
          items:
            type: integer
            maximum: 2147483647
            minimum: 1
          maxItems: 10000
    ChangedClaim:
      type: object
      properties:
        step_id:
          type: integer
        old:
          oneOf:
          - $ref: '#/components/schemas/Said'
          - type: 'null'
          description: Null for a claim that is new.
        new:
          oneOf:
          - $ref: '#/components/schemas/Said'
          - type: 'null'
          description: Null for one that is no longer made.
      required:
      - new
      - old
      - step_id
    ChangedFiles:
      type: object
      properties:
        files:
          type: array
          items:
            $ref: '#/components/schemas/File'
          description: New or changed.
        removed:
          type: array
          items:
            type: string
      required:
      - files
      - removed
    Changes:
      type: object
      properties:
        added:
          type: array
          items:
            type: string
        modified:
          type: array
          items:
            type: string
        removed:
          type: array
          items:
            type: string
        renamed:
          type: array
          items:
            $ref: '#/components/schemas/Rename'
      required:
      - added
      - modified
      - removed
      - renamed
    CheckResult:
      type: object
      properties:
        status:
          type: string
          description: passed, failed, or error if the command was stopped or could
            not run.
        command:
          type: string
        exit_code:
          type:
          - integer
          - 'null'
        output:
          type: string
        rounds:
          type: integer
          description: How often the model was asked to repair the draft.
        failed_before:
          type: boolean
          description: The parent failed, and this fails in no other way.
        parent_failed:
          type: boolean
          description: In whatever way.
      required:
      - command
      - exit_code
      - failed_before
      - output
      - rounds
      - status
    Checkpoint:
      type: object
      properties:
        number:
          type: integer
        iteration:
          type: integer
        summary:
          type: string
        decision:
          type:
          - string
          - 'null'
        feedback:
          type: string
        decided_by:
          type:
          - string
          - 'null'
        withdrawn:
          type: boolean
          description: The plan was cancelled while it waited.
      required:
      - decision
      - feedback
      - iteration
      - number
      - summary
      - withdrawn
    CheckpointAdjustedEvent:
      type: object
      properties:
        type:
          type: string
          const: checkpoint_adjusted
        at:
          format: date-time
          type: string
        seq:
          type: integer
        checkpoint:
          type: integer
        iteration:
          type: integer
        decision:
          type: string
        feedback:
          type: string
        edited:
          type: boolean
        by:
          type: string
          description: The user whose command caused it.
      required:
      - type
      - at
      - seq
      - checkpoint
      - iteration
      - decision
      - feedback
      - edited
    CheckpointApprovedEvent:
      type: object
      properties:
        type:
          type: string
          const: checkpoint_approved
        at:
          format: date-time
          type: string
        seq:
          type: integer
        checkpoint:
          type: integer
        iteration:
          type: integer
        decision:
          type: string
        feedback:
          type: string
        edited:
          type: boolean
        by:
          type: string
          description: The user whose command caused it.
      required:
      - type
      - at
      - seq
      - checkpoint
      - iteration
      - decision
      - feedback
      - edited
    CheckpointDecisionRequest:
      type: object
      properties:
        decision:
          $ref: '#/components/schemas/Decision'
        feedback:
          type:
          - string
          - 'null'
          maxLength: 20000
        text:
          type:
          - string
          - 'null'
          maxLength: 1000000
        result:
          description: For a gate that `takes_result`.
        session_id:
          type: string
          format: uuid
          description: The plan's id.
        checkpoint:
          type: integer
          description: The number of the open checkpoint.
      required:
      - checkpoint
      - decision
      - session_id
    CheckpointEvent:
      type: object
      properties:
        type:
          type: string
          const: checkpoint
        at:
          format: date-time
          type: string
        seq:
          type: integer
        gate_id:
          format: uuid
          type: string
        kind:
          type: string
        content:
          additionalProperties: true
          type: object
        decisions:
          items:
            type: string
          type: array
        checkpoint:
          type: integer
        iteration:
          type: integer
        summary:
          type: string
        by:
          type: string
          description: The user whose command caused it.
      required:
      - type
      - at
      - seq
      - gate_id
      - kind
      - content
      - decisions
      - checkpoint
      - iteration
      - summary
    CheckpointRejectedEvent:
      type: object
      properties:
        type:
          type: string
          const: checkpoint_rejected
        at:
          format: date-time
          type: string
        seq:
          type: integer
        checkpoint:
          type: integer
        iteration:
          type: integer
        decision:
          type: string
        feedback:
          type: string
        edited:
          type: boolean
        by:
          type: string
          description: The user whose command caused it.
      required:
      - type
      - at
      - seq
      - checkpoint
      - iteration
      - decision
      - feedback
      - edited
    Checks:
      type: object
      properties:
        command:
          type: string
          description: A shell command that exits with 0 if all is well.
          maxLength: 2000
        runner:
          $ref: '#/components/schemas/RunnerEnum'
        setup:
          type:
          - string
          - 'null'
          description: Installs its packages.
          maxLength: 2000
        timeout:
          type:
          - integer
          - 'null'
          maximum: 3600
          minimum: 1
          description: In seconds.
      required:
      - command
      - runner
    ChecksRequest:
      type: object
      properties:
        command:
          type: string
          minLength: 1
          description: A shell command that exits with 0 if all is well.
          maxLength: 2000
        runner:
          $ref: '#/components/schemas/RunnerEnum'
        setup:
          type:
          - string
          - 'null'
          description: Installs its packages.
          maxLength: 2000
        timeout:
          type:
          - integer
          - 'null'
          maximum: 3600
          minimum: 1
          description: In seconds.
      required:
      - command
      - runner
    ChildChangedEvent:
      type: object
      properties:
        type:
          type: string
          const: child_changed
        at:
          format: date-time
          type: string
        seq:
          type: integer
        child_id:
          format: uuid
          type: string
        kind:
          type: string
        status:
          type: string
        by:
          type: string
          description: The user whose command caused it.
      required:
      - type
      - at
      - seq
      - child_id
      - kind
      - status
    ChildStartedEvent:
      type: object
      properties:
        type:
          type: string
          const: child_started
        at:
          format: date-time
          type: string
        seq:
          type: integer
        child_id:
          format: uuid
          type: string
        kind:
          type: string
        title:
          type: string
        by:
          type: string
          description: The user whose command caused it.
      required:
      - type
      - at
      - seq
      - child_id
      - kind
      - title
    Citation:
      type: object
      description: One of `Cited.citations`.
      properties:
        marker:
          type: integer
          description: The number that stands in brackets in the text.
        source_id:
          type: string
          format: uuid
        source_title:
          type: string
        section:
          type:
          - string
          - 'null'
          description: The heading that the quote stands under.
        page:
          type:
          - integer
          - 'null'
        quote:
          type: string
          description: The source's text from start to end, or the result of the query.
        start:
          type: integer
        end:
          type: integer
        query:
          type: string
          description: The SQL that gave the quote. Start and end are then 0.
        joined:
          type: array
          items:
            type: string
            format: uuid
          description: The other sources that the query read.
      required:
      - end
      - marker
      - page
      - quote
      - section
      - source_id
      - source_title
      - start
    CitedAnswer:
      type: object
      properties:
        id:
          type: string
          format: uuid
        kind:
          type: string
        title:
          type: string
        status:
          $ref: '#/components/schemas/RunStatus'
        pause_reason:
          type:
          - string
          - 'null'
          description: person or budget or stuck
        error:
          type:
          - string
          - 'null'
        answering:
          type: boolean
          description: A question about it is being answered, whatever its status.
        gate:
          oneOf:
          - $ref: '#/components/schemas/Gate'
          - type: 'null'
        parent_id:
          type:
          - string
          - 'null'
          format: uuid
          description: The run that started it.
        model:
          type: string
        replaced_models:
          type: object
          additionalProperties:
            type: string
        usage:
          $ref: '#/components/schemas/Usage'
        budget:
          allOf:
          - $ref: '#/components/schemas/Budget'
          readOnly: true
        last_seq:
          type: integer
        created_at:
          type: string
          format: date-time
        batch_id:
          type:
          - string
          - 'null'
          format: uuid
          description: Null if it is about a run.
        source_ids:
          type:
          - array
          - 'null'
          items:
            type: string
            format: uuid
        after:
          type:
          - string
          - 'null'
          format: uuid
        question:
          type: string
        verify:
          type: boolean
        content:
          type:
          - string
          - 'null'
          description: Markdown, once it is written.
        citations:
          type: array
          items:
            $ref: '#/components/schemas/Citation'
        claims:
          type: array
          items:
            $ref: '#/components/schemas/Claim'
        cut:
          type: boolean
          description: The model stopped at its output limit.
        coverage:
          type: array
          items:
            $ref: '#/components/schemas/Coverage'
          readOnly: true
          description: Each source, and how much was read.
      required:
      - after
      - answering
      - batch_id
      - budget
      - citations
      - claims
      - content
      - coverage
      - created_at
      - cut
      - error
      - gate
      - id
      - kind
      - last_seq
      - model
      - parent_id
      - pause_reason
      - question
      - replaced_models
      - source_ids
      - status
      - title
      - usage
      - verify
    Claim:
      type: object
      properties:
        text:
          type: string
          description: A sentence or a table row, without its markers and labels.
        markers:
          type: array
          items:
            type: integer
          description: Those of its citations.
        kind:
          $ref: '#/components/schemas/ClaimKind'
        support:
          type:
          - string
          - 'null'
          description: supported, partial, unsupported, or null if it was not judged.
        reason:
          type:
          - string
          - 'null'
        was:
          type: string
          description: Its first words, if they failed the check and were mended.
      required:
      - kind
      - markers
      - reason
      - support
      - text
    ClaimKind:
      enum:
      - fact
      - judgement
      - gap
      - disputed
      type: string
    Column:
      type: object
      properties:
        id:
          type:
          - integer
          - 'null'
          description: Send it back to keep a column's cells under a new name.
        name:
          type: string
          maxLength: 100
        ask:
          type:
          - string
          - 'null'
          description: '{Name} is the row''s value in another column.'
        type:
          oneOf:
          - $ref: '#/components/schemas/ColumnType'
          - $ref: '#/components/schemas/NullEnum'
        choices:
          type:
          - array
          - 'null'
          items:
            type: string
          maxItems: 100
        flow_id:
          type:
          - string
          - 'null'
          format: uuid
        topic:
          type:
          - string
          - 'null'
          description: Of each row's session. It names columns as `ask` does.
        model:
          type:
          - string
          - 'null'
          maxLength: 500
      required:
      - name
    ColumnRequest:
      type: object
      properties:
        id:
          type:
          - integer
          - 'null'
          description: Send it back to keep a column's cells under a new name.
        name:
          type: string
          minLength: 1
          maxLength: 100
        ask:
          type:
          - string
          - 'null'
          minLength: 1
          description: '{Name} is the row''s value in another column.'
        type:
          oneOf:
          - $ref: '#/components/schemas/ColumnType'
          - $ref: '#/components/schemas/NullEnum'
        choices:
          type:
          - array
          - 'null'
          items:
            type: string
            minLength: 1
          maxItems: 100
        flow_id:
          type:
          - string
          - 'null'
          format: uuid
        topic:
          type:
          - string
          - 'null'
          minLength: 1
          description: Of each row's session. It names columns as `ask` does.
        model:
          type:
          - string
          - 'null'
          maxLength: 500
      required:
      - name
    ColumnType:
      enum:
      - text
      - number
      - boolean
      - date
      - choice
      type: string
    ColumnsEditRequest:
      type: object
      properties:
        dry_run:
          type: boolean
          description: 'Change nothing, and give only the `preview`. Default: false.'
        revision:
          type: integer
          description: That which your change began from.
        columns:
          type: array
          items:
            $ref: '#/components/schemas/ColumnRequest'
          maxItems: 50
          minItems: 1
      required:
      - columns
      - revision
    ComparedColumn:
      type: object
      properties:
        name:
          type: string
        cells:
          type: integer
          description: Those that a model made, and that are current.
        failed:
          type: integer
        cost:
          type:
          - number
          - 'null'
          format: double
          description: Dollars for all of them.
        mean_duration_ms:
          type:
          - number
          - 'null'
          format: double
      required:
      - cells
      - cost
      - failed
      - mean_duration_ms
      - name
    Comparison:
      type: object
      properties:
        compared:
          type: integer
          description: Rows in which both are found or absent.
        agreed:
          type: integer
        rows:
          type: array
          items:
            type: integer
          description: The ids of those that disagree.
        columns:
          type: array
          items:
            $ref: '#/components/schemas/ComparedColumn'
      required:
      - agreed
      - columns
      - compared
      - rows
    ContextSelectedEvent:
      type: object
      properties:
        type:
          type: string
          const: context_selected
        at:
          format: date-time
          type: string
        seq:
          type: integer
        whole:
          items:
            type: string
          type: array
        excerpted:
          items:
            type: string
          type: array
        outlined:
          items:
            type: string
          type: array
        file_count:
          type: integer
        by:
          type: string
          description: The user whose command caused it.
      required:
      - type
      - at
      - seq
      - whole
      - excerpted
      - outlined
      - file_count
    ControlRequest:
      type: object
      properties:
        model:
          type:
          - string
          - 'null'
          maxLength: 500
        budget:
          oneOf:
          - $ref: '#/components/schemas/BudgetRequest'
          - type: 'null'
        action:
          $ref: '#/components/schemas/ActionEnum'
        replace_models:
          type:
          - object
          - 'null'
          additionalProperties:
            type: string
            minLength: 1
            maxLength: 500
          description: From a model that the run calls to the one to call instead.
      required:
      - action
    Coverage:
      type: object
      properties:
        source_id:
          type: string
          format: uuid
        title:
          type: string
        read:
          type: number
          format: double
          description: The share of its text that a model was shown, from 0 to 1.
      required:
      - read
      - source_id
      - title
    Decision:
      enum:
      - approve
      - adjust
      - finish
      - reject
      type: string
    Delivery:
      type: object
      properties:
        id:
          type: string
          format: uuid
          description: The `webhook-id` of each try.
        event:
          type: string
        run_id:
          type:
          - string
          - 'null'
          format: uuid
        status:
          $ref: '#/components/schemas/DeliveryStatus'
        tries:
          type: array
          items:
            $ref: '#/components/schemas/Try'
        next_try_at:
          type:
          - string
          - 'null'
          format: date-time
        created_at:
          type: string
          format: date-time
      required:
      - created_at
      - event
      - id
      - next_try_at
      - run_id
      - status
      - tries
    DeliveryStatus:
      enum:
      - pending
      - delivered
      - failed
      type: string
    Document:
      type: object
      properties:
        content:
          type: string
        revision:
          type: integer
      required:
      - content
      - revision
    DryRunRequest:
      type: object
      properties:
        dry_run:
          type: boolean
          description: 'Say what would rerun, and change nothing. Default: false.'
    EditMetadata:
      type: object
      properties:
        step_rerun_required:
          type: boolean
        step_rerun_status:
          description: Of the stale steps as a whole.
          oneOf:
          - $ref: '#/components/schemas/RerunStatus'
          - $ref: '#/components/schemas/NullEnum'
        step_rerun_error:
          type:
          - string
          - 'null'
        step_id:
          type:
          - integer
          - 'null'
        old_goal:
          type:
          - string
          - 'null'
        new_goal:
          type:
          - string
          - 'null'
        stale_steps:
          type: array
          items:
            type: integer
            maximum: 1000000
            minimum: 0
          description: They rerun, unless what they read comes out unchanged.
          maxItems: 100
        flagged_steps:
          type: array
          items:
            type: integer
            maximum: 1000000
            minimum: 0
          description: Stale too, but pinned.
          maxItems: 100
        report_rerun_required:
          type: boolean
        report_flagged:
          type: boolean
          description: The report is stale too, but pinned.
        estimated_calls:
          type: integer
          description: The most that it takes, without look-ups, retries and repairs.
            A row of a table counts as one.
        report_calls:
          type: integer
          description: Those of them that are for the report.
        look_up_calls:
          type: integer
          description: The most that look-ups can add.
        dry_run:
          type: boolean
      required:
      - dry_run
      - estimated_calls
      - flagged_steps
      - look_up_calls
      - new_goal
      - old_goal
      - report_calls
      - report_flagged
      - report_rerun_required
      - stale_steps
      - step_id
      - step_rerun_error
      - step_rerun_required
      - step_rerun_status
    EditReportRequest:
      type: object
      properties:
        dry_run:
          type: boolean
          description: 'Say what would rerun, and change nothing. Default: false.'
        revision:
          type: integer
          minimum: 0
        content:
          type: string
          minLength: 1
          description: Pins it.
          maxLength: 500000
        version:
          type:
          - integer
          - 'null'
          maximum: 1000000000
          minimum: 0
          description: The version that the text started from, whose quotes its markers
            cite. The latest unless given.
        inputs:
          type:
          - string
          - 'null'
          minLength: 1
          description: The `inputs` that the text had when you began. If they have
            changed since, your text is stale.
          maxLength: 64
      required:
      - content
      - revision
    EditRequest:
      type: object
      properties:
        archive:
          type: string
          format: binary
          description: A zip, in a multipart body.
        encoding:
          description: Of the zip's unmarked names.
          oneOf:
          - type:
            - string
            - 'null'
            pattern: ^[\w -]{1,40}$
          - type: string
            maxLength: 0
        folder:
          type: string
          format: binary
          description: Files' contents, end to end.
        listing:
          description: 'With `folder`: a JSON list of each one''s [path, size].'
        keep_root:
          type: boolean
          description: 'Keep a lone folder that wraps the zip''s files. Default: false.'
        exact:
          type: boolean
          description: 'Keep every file under the path given, ignored or not. Default:
            false.'
        files:
          type: object
          additionalProperties:
            type:
            - string
            - 'null'
          description: Null removes a file. Files that are not named stay.
        message:
          type: string
          description: The version's title.
          maxLength: 2000
        overlay:
          type: boolean
          description: 'The zip holds only new and changed files. Default: false.'
        remove:
          type: array
          items:
            type: string
          description: 'With `overlay`: a JSON list of the paths that are gone.'
    EditStepRequest:
      type: object
      properties:
        goal:
          type:
          - string
          - 'null'
          minLength: 1
          maxLength: 4000
        depends_on:
          type:
          - array
          - 'null'
          items:
            type: integer
            maximum: 1000000
            minimum: 0
          maxItems: 100
        columns:
          type:
          - array
          - 'null'
          items:
            $ref: '#/components/schemas/StepColumnRequest'
          description: 'With any, the step is for each source: a table asks them of
            every one.'
          maxItems: 20
        findings:
          type:
          - string
          - 'null'
          minLength: 1
          description: Pins them.
          maxLength: 500000
        version:
          type:
          - integer
          - 'null'
          maximum: 1000000000
          minimum: 0
          description: The version that the text started from, whose quotes its markers
            cite. The latest unless given.
        inputs:
          type:
          - string
          - 'null'
          minLength: 1
          description: The `inputs` that the text had when you began. If they have
            changed since, your text is stale.
          maxLength: 64
        dry_run:
          type: boolean
          description: 'Say what would rerun, and change nothing. Default: false.'
        regenerate_report:
          type: boolean
          description: 'Default: true.'
        revision:
          type: integer
          minimum: 0
      required:
      - revision
    EditStepsRequest:
      type: object
      properties:
        dry_run:
          type: boolean
          description: 'Say what would rerun, and change nothing. Default: false.'
        regenerate_report:
          type: boolean
          description: 'Default: true.'
        revision:
          type: integer
          minimum: 0
        steps:
          type: array
          items:
            $ref: '#/components/schemas/NamedStepChangeRequest'
          maxItems: 100
          minItems: 1
      required:
      - revision
      - steps
    Edited:
      type: object
      properties:
        session_id:
          type: string
          format: uuid
        status:
          allOf:
          - $ref: '#/components/schemas/RunStatus'
          description: Of the run.
        revision:
          type: integer
        metadata:
          $ref: '#/components/schemas/EditMetadata'
      required:
      - metadata
      - revision
      - session_id
      - status
    EditedGeneration:
      type: object
      properties:
        id:
          type: string
          format: uuid
        kind:
          type: string
        title:
          type: string
        status:
          $ref: '#/components/schemas/RunStatus'
        pause_reason:
          type:
          - string
          - 'null'
          description: person or budget or stuck
        error:
          type:
          - string
          - 'null'
        answering:
          type: boolean
          description: A question about it is being answered, whatever its status.
        gate:
          oneOf:
          - $ref: '#/components/schemas/Gate'
          - type: 'null'
        parent_id:
          type:
          - string
          - 'null'
          format: uuid
          description: The run that started it.
        model:
          type: string
        replaced_models:
          type: object
          additionalProperties:
            type: string
        usage:
          $ref: '#/components/schemas/Usage'
        budget:
          allOf:
          - $ref: '#/components/schemas/Budget'
          readOnly: true
        last_seq:
          type: integer
        created_at:
          type: string
          format: date-time
        project_id:
          type: string
          format: uuid
        parent_generation_id:
          type:
          - string
          - 'null'
          format: uuid
        version:
          type:
          - integer
          - 'null'
          description: Null until completed.
        origin:
          $ref: '#/components/schemas/GenerationOrigin'
        prompt:
          type:
          - string
          - 'null'
        intent:
          type:
          - string
          - 'null'
          description: 'Of an iteration: add, modify, remove or unknown.'
        tech_stack:
          oneOf:
          - type: string
          - type: array
            items: {}
          - type: object
            additionalProperties: {}
          - type: 'null'
        domain:
          oneOf:
          - type: string
          - type: array
            items: {}
          - type: object
            additionalProperties: {}
          - type: 'null'
        constraints:
          oneOf:
          - type: string
          - type: array
            items: {}
          - type: object
            additionalProperties: {}
          - type: 'null'
        file_count:
          type:
          - integer
          - 'null'
        changes:
          oneOf:
          - $ref: '#/components/schemas/Changes'
          - type: 'null'
        schema:
          type:
          - object
          - 'null'
          additionalProperties: {}
          description: The design.
        review_feedback:
          type: array
          items:
            $ref: '#/components/schemas/ReviewFinding'
        quality_score:
          type:
          - number
          - 'null'
          format: double
        author_name:
          type:
          - string
          - 'null'
        git_branch:
          type:
          - string
          - 'null'
          description: Of the checkout in which it was asked for.
        conversation:
          type:
          - string
          - 'null'
        batch_id:
          type:
          - string
          - 'null'
          format: uuid
        rewound_from_generation_id:
          type:
          - string
          - 'null'
          format: uuid
        merged_from_generation_id:
          type:
          - string
          - 'null'
          format: uuid
        reverts_generation_id:
          type:
          - string
          - 'null'
          format: uuid
        message:
          type:
          - string
          - 'null'
          description: What the model said beside its edits.
        answer:
          type:
          - string
          - 'null'
          description: To a question, in Markdown.
        findings:
          type:
          - array
          - 'null'
          items:
            $ref: '#/components/schemas/Finding'
          description: Of a review.
        checks:
          oneOf:
          - $ref: '#/components/schemas/CheckResult'
          - type: 'null'
          description: Null if none ran.
        stripped_prefix:
          type:
          - string
          - 'null'
          description: The wrapping folder that was dropped.
        skipped:
          type: array
          items:
            $ref: '#/components/schemas/Skipped'
        encoding:
          type:
          - string
          - 'null'
          description: What the zip's unmarked names were read as. Null if it had
            none.
        guessed_encodings:
          type: object
          additionalProperties:
            type: string
          description: Of files' contents, by path.
        guessed_executable:
          type: array
          items:
            type: string
          description: 'New files that came with no mode, and start with #!.'
      required:
      - answer
      - answering
      - author_name
      - batch_id
      - budget
      - changes
      - checks
      - conversation
      - created_at
      - encoding
      - error
      - file_count
      - findings
      - gate
      - git_branch
      - guessed_encodings
      - guessed_executable
      - id
      - intent
      - kind
      - last_seq
      - merged_from_generation_id
      - message
      - model
      - origin
      - parent_generation_id
      - parent_id
      - pause_reason
      - project_id
      - prompt
      - quality_score
      - replaced_models
      - reverts_generation_id
      - review_feedback
      - rewound_from_generation_id
      - schema
      - skipped
      - status
      - stripped_prefix
      - title
      - usage
      - version
    EditedRow:
      type: object
      properties:
        id:
          type: integer
        title:
          type: string
        source_id:
          type:
          - string
          - 'null'
          format: uuid
        cells:
          type: object
          additionalProperties:
            $ref: '#/components/schemas/TableCell'
          description: 'By name: the inputs, and the columns.'
        preview:
          $ref: '#/components/schemas/TablePreview'
      required:
      - cells
      - id
      - preview
      - source_id
      - title
    EditedTable:
      type: object
      properties:
        id:
          type: string
          format: uuid
        kind:
          type: string
        title:
          type: string
        status:
          $ref: '#/components/schemas/RunStatus'
        pause_reason:
          type:
          - string
          - 'null'
          description: person or budget or stuck
        error:
          type:
          - string
          - 'null'
        answering:
          type: boolean
          description: A question about it is being answered, whatever its status.
        gate:
          oneOf:
          - $ref: '#/components/schemas/Gate'
          - type: 'null'
        parent_id:
          type:
          - string
          - 'null'
          format: uuid
          description: The run that started it.
        model:
          type: string
        replaced_models:
          type: object
          additionalProperties:
            type: string
        usage:
          $ref: '#/components/schemas/Usage'
        budget:
          allOf:
          - $ref: '#/components/schemas/Budget'
          readOnly: true
        last_seq:
          type: integer
        created_at:
          type: string
          format: date-time
        name:
          type: string
        batch_id:
          type:
          - string
          - 'null'
          format: uuid
        revision:
          type: integer
        pilot:
          type:
          - integer
          - 'null'
          description: Null once it is approved.
        inputs:
          type: array
          items:
            type: string
          description: Given fields.
        columns:
          type: array
          items:
            $ref: '#/components/schemas/Column'
          readOnly: true
        progress:
          allOf:
          - $ref: '#/components/schemas/TableProgress'
          readOnly: true
        preview:
          $ref: '#/components/schemas/TablePreview'
      required:
      - answering
      - batch_id
      - budget
      - columns
      - created_at
      - error
      - gate
      - id
      - inputs
      - kind
      - last_seq
      - model
      - name
      - parent_id
      - pause_reason
      - pilot
      - preview
      - progress
      - replaced_models
      - revision
      - status
      - title
      - usage
    EditsRejectedEvent:
      type: object
      properties:
        type:
          type: string
          const: edits_rejected
        at:
          format: date-time
          type: string
        seq:
          type: integer
        reasons:
          items:
            type: string
          type: array
        by:
          type: string
          description: The user whose command caused it.
      required:
      - type
      - at
      - seq
      - reasons
    EmbeddingUsage:
      type: object
      properties:
        calls:
          type: integer
        input_tokens:
          type: integer
        cost:
          type:
          - number
          - 'null'
          format: double
          description: Dollars, or null if the model has no price.
      required:
      - calls
      - cost
      - input_tokens
    EmbeddingUsageRequest:
      type: object
      properties:
        calls:
          type: integer
        input_tokens:
          type: integer
        cost:
          type:
          - number
          - 'null'
          format: double
          description: Dollars, or null if the model has no price.
      required:
      - calls
      - cost
      - input_tokens
    Error:
      type: object
      required:
      - error
      properties:
        error:
          type: object
          required:
          - code
          - message
          properties:
            code:
              type: string
              description: For programs.
            message:
              type: string
              description: For people.
            fields:
              type: object
              additionalProperties:
                type: array
                items:
                  type: string
              description: Problems by the path of their field, such as `steps.2.speaker`.
    Event:
      description: A frame of `/ws/runs/{id}`, or the data of a server-sent event.
      oneOf:
      - $ref: '#/components/schemas/CheckpointEvent'
      - $ref: '#/components/schemas/CheckpointAdjustedEvent'
      - $ref: '#/components/schemas/CheckpointApprovedEvent'
      - $ref: '#/components/schemas/CheckpointRejectedEvent'
      - $ref: '#/components/schemas/ChildChangedEvent'
      - $ref: '#/components/schemas/ChildStartedEvent'
      - $ref: '#/components/schemas/ContextSelectedEvent'
      - $ref: '#/components/schemas/EditsRejectedEvent'
      - $ref: '#/components/schemas/FinalPlanEvent'
      - $ref: '#/components/schemas/GateDecidedEvent'
      - $ref: '#/components/schemas/GateOpenedEvent'
      - $ref: '#/components/schemas/GateWithdrawnEvent'
      - $ref: '#/components/schemas/IntentDetectedEvent'
      - $ref: '#/components/schemas/IterationCompletedEvent'
      - $ref: '#/components/schemas/IterationStartedEvent'
      - $ref: '#/components/schemas/LessonLearnedEvent'
      - $ref: '#/components/schemas/LoopBreakEvent'
      - $ref: '#/components/schemas/LoopContinueEvent'
      - $ref: '#/components/schemas/PlanReadyEvent'
      - $ref: '#/components/schemas/ProposalEvent'
      - $ref: '#/components/schemas/QuestionAnsweredEvent'
      - $ref: '#/components/schemas/QuestionAskedEvent'
      - $ref: '#/components/schemas/RefineRequestedEvent'
      - $ref: '#/components/schemas/RenamedEvent'
      - $ref: '#/components/schemas/ReportReadyEvent'
      - $ref: '#/components/schemas/ResearchEditedEvent'
      - $ref: '#/components/schemas/ResearchRefreshedEvent'
      - $ref: '#/components/schemas/RetryScheduledEvent'
      - $ref: '#/components/schemas/RowsChangedEvent'
      - $ref: '#/components/schemas/ScheduleRanEvent'
      - $ref: '#/components/schemas/ScheduleStoppedEvent'
      - $ref: '#/components/schemas/StatusEvent'
      - $ref: '#/components/schemas/StepCompletedEvent'
      - $ref: '#/components/schemas/StepFailedEvent'
      - $ref: '#/components/schemas/StepRerunCompletedEvent'
      - $ref: '#/components/schemas/StepRerunFailedEvent'
      - $ref: '#/components/schemas/StepRerunStartedEvent'
      - $ref: '#/components/schemas/StepStaleEvent'
      - $ref: '#/components/schemas/StepSupersededEvent'
      - $ref: '#/components/schemas/StepUnchangedEvent'
      - $ref: '#/components/schemas/SuggestionAskedEvent'
      - $ref: '#/components/schemas/SuggestionReadyEvent'
      - $ref: '#/components/schemas/TableChangedEvent'
      - $ref: '#/components/schemas/TaskChangedEvent'
      - $ref: '#/components/schemas/TermsChangedEvent'
      - $ref: '#/components/schemas/VersionCreatedEvent'
      - $ref: '#/components/schemas/WarningEvent'
      - $ref: '#/components/schemas/StepStartedEvent'
      - $ref: '#/components/schemas/TokenEvent'
      discriminator:
        propertyName: type
        mapping:
          checkpoint: '#/components/schemas/CheckpointEvent'
          checkpoint_adjusted: '#/components/schemas/CheckpointAdjustedEvent'
          checkpoint_approved: '#/components/schemas/CheckpointApprovedEvent'
          checkpoint_rejected: '#/components/schemas/CheckpointRejectedEvent'
          child_changed: '#/components/schemas/ChildChangedEvent'
          child_started: '#/components/schemas/ChildStartedEvent'
          context_selected: '#/components/schemas/ContextSelectedEvent'
          edits_rejected: '#/components/schemas/EditsRejectedEvent'
          final_plan: '#/components/schemas/FinalPlanEvent'
          gate_decided: '#/components/schemas/GateDecidedEvent'
          gate_opened: '#/components/schemas/GateOpenedEvent'
          gate_withdrawn: '#/components/schemas/GateWithdrawnEvent'
          intent_detected: '#/components/schemas/IntentDetectedEvent'
          iteration_completed: '#/components/schemas/IterationCompletedEvent'
          iteration_started: '#/components/schemas/IterationStartedEvent'
          lesson_learned: '#/components/schemas/LessonLearnedEvent'
          loop_break: '#/components/schemas/LoopBreakEvent'
          loop_continue: '#/components/schemas/LoopContinueEvent'
          plan_ready: '#/components/schemas/PlanReadyEvent'
          proposal: '#/components/schemas/ProposalEvent'
          question_answered: '#/components/schemas/QuestionAnsweredEvent'
          question_asked: '#/components/schemas/QuestionAskedEvent'
          refine_requested: '#/components/schemas/RefineRequestedEvent'
          renamed: '#/components/schemas/RenamedEvent'
          report_ready: '#/components/schemas/ReportReadyEvent'
          research_edited: '#/components/schemas/ResearchEditedEvent'
          research_refreshed: '#/components/schemas/ResearchRefreshedEvent'
          retry_scheduled: '#/components/schemas/RetryScheduledEvent'
          rows_changed: '#/components/schemas/RowsChangedEvent'
          schedule_ran: '#/components/schemas/ScheduleRanEvent'
          schedule_stopped: '#/components/schemas/ScheduleStoppedEvent'
          status: '#/components/schemas/StatusEvent'
          step_completed: '#/components/schemas/StepCompletedEvent'
          step_failed: '#/components/schemas/StepFailedEvent'
          step_rerun_completed: '#/components/schemas/StepRerunCompletedEvent'
          step_rerun_failed: '#/components/schemas/StepRerunFailedEvent'
          step_rerun_started: '#/components/schemas/StepRerunStartedEvent'
          step_stale: '#/components/schemas/StepStaleEvent'
          step_superseded: '#/components/schemas/StepSupersededEvent'
          step_unchanged: '#/components/schemas/StepUnchangedEvent'
          suggestion_asked: '#/components/schemas/SuggestionAskedEvent'
          suggestion_ready: '#/components/schemas/SuggestionReadyEvent'
          table_changed: '#/components/schemas/TableChangedEvent'
          task_changed: '#/components/schemas/TaskChangedEvent'
          terms_changed: '#/components/schemas/TermsChangedEvent'
          version_created: '#/components/schemas/VersionCreatedEvent'
          warning: '#/components/schemas/WarningEvent'
          step_started: '#/components/schemas/StepStartedEvent'
          token: '#/components/schemas/TokenEvent'
    ExecutionInfo:
      type: object
      properties:
        step_executed:
          type: integer
        next_step_order:
          type:
          - integer
          - 'null'
        current_round:
          type: integer
        executed_steps_count:
          type: integer
        is_finished:
          type: boolean
        flow_logic_applied:
          $ref: '#/components/schemas/LoopDecision'
      required:
      - current_round
      - executed_steps_count
      - flow_logic_applied
      - is_finished
      - next_step_order
      - step_executed
    ExitCondition:
      properties:
        type:
          allOf:
          - $ref: '#/components/schemas/ExitConditionTypeEnum'
          title: Type
        text:
          anyOf:
          - maxLength: 1000
            type: string
          - type: 'null'
          title: Text
        field:
          anyOf:
          - maxLength: 200
            minLength: 1
            type: string
          - type: 'null'
          description: Of the step's `output`. Dots lead into an object.
          title: Field
        equals:
          description: The JSON value of that field that ends the loop.
          title: Equals
      required:
      - type
      title: ExitCondition
      type: object
    ExitConditionTypeEnum:
      enum:
      - contains
      - word
      - llm_accept_flag
      - field
      type: string
    ExportedRemark:
      type: object
      properties:
        turn:
          type: integer
          description: Which message it came before, counted from 1.
        author_name:
          type: string
        text:
          type: string
        created_at:
          type: string
          format: date-time
      required:
      - author_name
      - created_at
      - text
      - turn
    File:
      type: object
      properties:
        path:
          type: string
        sha256:
          type: string
        size:
          type: integer
        executable:
          type: boolean
      required:
      - executable
      - path
      - sha256
      - size
    FinalPlanEvent:
      type: object
      properties:
        type:
          type: string
          const: final_plan
        at:
          format: date-time
          type: string
        seq:
          type: integer
        plan:
          type: string
        plan_metadata:
          additionalProperties: true
          type: object
        by:
          type: string
          description: The user whose command caused it.
      required:
      - type
      - at
      - seq
      - plan
      - plan_metadata
    Finding:
      type: object
      properties:
        path:
          type: string
        line:
          type: integer
        quote:
          type: string
          description: That line's text.
        severity:
          type: string
          description: high, medium or low
        message:
          type: string
      required:
      - line
      - message
      - path
      - quote
      - severity
    Firing:
      type: object
      properties:
        due_at:
          type: string
          format: date-time
        outcome:
          $ref: '#/components/schemas/FiringOutcome'
        note:
          type:
          - string
          - 'null'
          description: What changed, or why nothing ran.
        problems:
          type: array
          items:
            type: string
          description: Pages that could not be fetched.
        run_id:
          type:
          - string
          - 'null'
          format: uuid
      required:
      - due_at
      - note
      - outcome
      - problems
      - run_id
    FiringOutcome:
      enum:
      - due
      - started
      - completed
      - unchanged
      - skipped
      - failed
      type: string
    Flow:
      type: object
      properties:
        id:
          type: string
          format: uuid
          readOnly: true
        name:
          type: string
          maxLength: 200
        description:
          type: string
        roles:
          type: array
          items:
            $ref: '#/components/schemas/FlowRole'
        steps:
          type: array
          items:
            $ref: '#/components/schemas/FlowStep'
        revision:
          type: integer
          maximum: 9223372036854775807
          minimum: 0
          format: int64
          description: Rises with each save. A write that sends an older one is refused.
        created_at:
          type: string
          format: date-time
          readOnly: true
        updated_at:
          type: string
          format: date-time
          readOnly: true
      required:
      - created_at
      - id
      - name
      - roles
      - steps
      - updated_at
    FlowRequest:
      type: object
      properties:
        name:
          type: string
          minLength: 1
          maxLength: 200
        description:
          type: string
        roles:
          type: array
          items:
            $ref: '#/components/schemas/FlowRoleRequest'
        steps:
          type: array
          items:
            $ref: '#/components/schemas/FlowStepRequest'
        revision:
          type: integer
          maximum: 9223372036854775807
          minimum: 0
          format: int64
          description: Rises with each save. A write that sends an older one is refused.
      required:
      - name
      - roles
      - steps
    FlowRole:
      properties:
        name:
          maxLength: 200
          minLength: 1
          title: Name
          type: string
        prompt:
          maxLength: 100000
          title: Prompt
          type: string
        model:
          anyOf:
          - maxLength: 500
            type: string
          - type: 'null'
          title: Model
        human:
          title: Human
          type: boolean
          description: 'Default: false.'
        tools:
          description: 'Each is "search", "research", "flow:" with a name or an id,
            an MCP server, or "server.tool". Default: [].'
          items:
            maxLength: 200
            minLength: 1
            type: string
          maxItems: 100
          title: Tools
          type: array
        max_tool_calls:
          description: 'In one turn. Default: 20.'
          maximum: 200
          minimum: 1
          title: Max Tool Calls
          type: integer
        documents:
          description: 'Whether it is shown passages of its documents on each turn.
            Default: true.'
          title: Documents
          type: boolean
        batch_id:
          anyOf:
          - format: uuid
            type: string
          - type: 'null'
          description: Its own documents, in place of the session's.
          title: Batch Id
      required:
      - name
      title: FlowRole
      type: object
    FlowRoleRequest:
      properties:
        name:
          maxLength: 200
          minLength: 1
          title: Name
          type: string
        prompt:
          maxLength: 100000
          title: Prompt
          type: string
        model:
          anyOf:
          - maxLength: 500
            type: string
          - type: 'null'
          title: Model
        human:
          title: Human
          type: boolean
          description: 'Default: false.'
        tools:
          description: 'Each is "search", "research", "flow:" with a name or an id,
            an MCP server, or "server.tool". Default: [].'
          items:
            maxLength: 200
            minLength: 1
            type: string
          maxItems: 100
          title: Tools
          type: array
        max_tool_calls:
          description: 'In one turn. Default: 20.'
          maximum: 200
          minimum: 1
          title: Max Tool Calls
          type: integer
        documents:
          description: 'Whether it is shown passages of its documents on each turn.
            Default: true.'
          title: Documents
          type: boolean
        batch_id:
          anyOf:
          - format: uuid
            type: string
          - type: 'null'
          description: Its own documents, in place of the session's.
          title: Batch Id
      required:
      - name
      title: FlowRole
      type: object
    FlowStep:
      properties:
        order:
          anyOf:
          - exclusiveMaximum: 1000000000
            exclusiveMinimum: -1000000000
            type: integer
          - type: 'null'
          description: Its position in the list unless given.
          title: Order
        speaker:
          maxLength: 200
          minLength: 1
          title: Speaker
          type: string
        instruction:
          maxLength: 100000
          title: Instruction
          type: string
        target:
          anyOf:
          - maxLength: 200
            minLength: 1
            type: string
          - type: 'null'
          title: Target
        task_type:
          anyOf:
          - enum:
            - ask
            - answer
            - review
            - challenge
            - support
            - suggest
            - evaluate
            - summarize
            - conclude
            type: string
          - type: 'null'
          title: Task Type
        context_scope:
          anyOf:
          - enum:
            - all
            - none
            - last_message
            - last_round
            type: string
          - $ref: '#/components/schemas/LastMessages'
          - $ref: '#/components/schemas/RoleMessages'
          title: Context Scope
          description: 'Default: "all".'
        logic_config:
          anyOf:
          - $ref: '#/components/schemas/LogicConfig'
          - type: 'null'
        output:
          anyOf:
          - additionalProperties: true
            type: object
          - type: 'null'
          description: A JSON Schema that the message is held to.
          title: Output
      required:
      - speaker
      title: FlowStep
      type: object
    FlowStepRequest:
      properties:
        order:
          anyOf:
          - exclusiveMaximum: 1000000000
            exclusiveMinimum: -1000000000
            type: integer
          - type: 'null'
          description: Its position in the list unless given.
          title: Order
        speaker:
          maxLength: 200
          minLength: 1
          title: Speaker
          type: string
        instruction:
          maxLength: 100000
          title: Instruction
          type: string
        target:
          anyOf:
          - maxLength: 200
            minLength: 1
            type: string
          - type: 'null'
          title: Target
        task_type:
          anyOf:
          - enum:
            - ask
            - answer
            - review
            - challenge
            - support
            - suggest
            - evaluate
            - summarize
            - conclude
            type: string
          - type: 'null'
          title: Task Type
        context_scope:
          anyOf:
          - enum:
            - all
            - none
            - last_message
            - last_round
            type: string
          - $ref: '#/components/schemas/LastMessages'
          - $ref: '#/components/schemas/RoleMessages'
          title: Context Scope
          description: 'Default: "all".'
        logic_config:
          anyOf:
          - $ref: '#/components/schemas/LogicConfig'
          - type: 'null'
        output:
          anyOf:
          - additionalProperties: true
            type: object
          - type: 'null'
          description: A JSON Schema that the message is held to.
          title: Output
      required:
      - speaker
      title: FlowStep
      type: object
    FollowUp:
      type: object
      properties:
        id:
          type: string
          format: uuid
          description: Of its own run, which can be cancelled, retried or resumed.
        status:
          $ref: '#/components/schemas/RerunStatus'
        pause_reason:
          type:
          - string
          - 'null'
          description: Why one that is `queued` does not go on.
        error:
          type:
          - string
          - 'null'
        author_name:
          type:
          - string
          - 'null'
        claims:
          type: array
          items:
            $ref: '#/components/schemas/Claim'
        question:
          type: string
        content:
          type:
          - string
          - 'null'
          description: Markdown. Null until it is written.
        citations:
          type: array
          items:
            $ref: '#/components/schemas/Citation'
        cut:
          type: boolean
          description: The model stopped at its output limit.
      required:
      - author_name
      - citations
      - claims
      - content
      - cut
      - error
      - id
      - pause_reason
      - question
      - status
    FormatEnum:
      enum:
      - json
      - slack
      type: string
    Gate:
      type: object
      properties:
        id:
          type: string
          format: uuid
          readOnly: true
        run_id:
          type: string
          format: uuid
          description: The run that asks, which may be a child of the one that shows
            it.
        kind:
          type: string
          readOnly: true
        content:
          type: object
          additionalProperties: {}
        decisions:
          type: array
          items:
            $ref: '#/components/schemas/Decision'
        takes_text:
          type: boolean
          readOnly: true
        takes_result:
          type: boolean
          readOnly: true
        opened_at:
          type: string
          format: date-time
          readOnly: true
      required:
      - content
      - decisions
      - id
      - kind
      - opened_at
      - run_id
      - takes_result
      - takes_text
    GateDecidedEvent:
      type: object
      properties:
        type:
          type: string
          const: gate_decided
        at:
          format: date-time
          type: string
        seq:
          type: integer
        gate_id:
          format: uuid
          type: string
        kind:
          type: string
        decision:
          anyOf:
          - type: string
          - type: 'null'
        feedback:
          type: string
        decided_by:
          anyOf:
          - type: string
          - type: 'null'
        by:
          type: string
          description: The user whose command caused it.
      required:
      - type
      - at
      - seq
      - gate_id
      - kind
      - decision
      - feedback
      - decided_by
    GateOpenedEvent:
      type: object
      properties:
        type:
          type: string
          const: gate_opened
        at:
          format: date-time
          type: string
        seq:
          type: integer
        gate_id:
          format: uuid
          type: string
        kind:
          type: string
        content:
          additionalProperties: true
          type: object
        decisions:
          items:
            type: string
          type: array
        by:
          type: string
          description: The user whose command caused it.
      required:
      - type
      - at
      - seq
      - gate_id
      - kind
      - content
      - decisions
    GateRecord:
      type: object
      properties:
        id:
          type: string
          format: uuid
          readOnly: true
        run_id:
          type: string
          format: uuid
          description: The run that asks, which may be a child of the one that shows
            it.
        kind:
          type: string
          readOnly: true
        content:
          type: object
          additionalProperties: {}
        decisions:
          type: array
          items:
            $ref: '#/components/schemas/Decision'
        takes_text:
          type: boolean
          readOnly: true
        takes_result:
          type: boolean
          readOnly: true
        opened_at:
          type: string
          format: date-time
          readOnly: true
        closed_at:
          type:
          - string
          - 'null'
          format: date-time
          readOnly: true
        withdrawn:
          type: boolean
          readOnly: true
        decided_by:
          type:
          - string
          - 'null'
        decision:
          type:
          - string
          - 'null'
        feedback:
          type: string
          readOnly: true
        text:
          type: string
          readOnly: true
        result:
          readOnly: true
      required:
      - closed_at
      - content
      - decision
      - decisions
      - feedback
      - id
      - kind
      - opened_at
      - result
      - run_id
      - takes_result
      - takes_text
      - text
      - withdrawn
    GateWithdrawnEvent:
      type: object
      properties:
        type:
          type: string
          const: gate_withdrawn
        at:
          format: date-time
          type: string
        seq:
          type: integer
        gate_id:
          format: uuid
          type: string
        by:
          type: string
          description: The user whose command caused it.
      required:
      - type
      - at
      - seq
      - gate_id
    Generation:
      type: object
      properties:
        id:
          type: string
          format: uuid
        kind:
          type: string
        title:
          type: string
        status:
          $ref: '#/components/schemas/RunStatus'
        pause_reason:
          type:
          - string
          - 'null'
          description: person or budget or stuck
        error:
          type:
          - string
          - 'null'
        answering:
          type: boolean
          description: A question about it is being answered, whatever its status.
        gate:
          oneOf:
          - $ref: '#/components/schemas/Gate'
          - type: 'null'
        parent_id:
          type:
          - string
          - 'null'
          format: uuid
          description: The run that started it.
        model:
          type: string
        replaced_models:
          type: object
          additionalProperties:
            type: string
        usage:
          $ref: '#/components/schemas/Usage'
        budget:
          allOf:
          - $ref: '#/components/schemas/Budget'
          readOnly: true
        last_seq:
          type: integer
        created_at:
          type: string
          format: date-time
        project_id:
          type: string
          format: uuid
        parent_generation_id:
          type:
          - string
          - 'null'
          format: uuid
        version:
          type:
          - integer
          - 'null'
          description: Null until completed.
        origin:
          $ref: '#/components/schemas/GenerationOrigin'
        prompt:
          type:
          - string
          - 'null'
        intent:
          type:
          - string
          - 'null'
          description: 'Of an iteration: add, modify, remove or unknown.'
        tech_stack:
          oneOf:
          - type: string
          - type: array
            items: {}
          - type: object
            additionalProperties: {}
          - type: 'null'
        domain:
          oneOf:
          - type: string
          - type: array
            items: {}
          - type: object
            additionalProperties: {}
          - type: 'null'
        constraints:
          oneOf:
          - type: string
          - type: array
            items: {}
          - type: object
            additionalProperties: {}
          - type: 'null'
        file_count:
          type:
          - integer
          - 'null'
        changes:
          oneOf:
          - $ref: '#/components/schemas/Changes'
          - type: 'null'
        schema:
          type:
          - object
          - 'null'
          additionalProperties: {}
          description: The design.
        review_feedback:
          type: array
          items:
            $ref: '#/components/schemas/ReviewFinding'
        quality_score:
          type:
          - number
          - 'null'
          format: double
        author_name:
          type:
          - string
          - 'null'
        git_branch:
          type:
          - string
          - 'null'
          description: Of the checkout in which it was asked for.
        conversation:
          type:
          - string
          - 'null'
        batch_id:
          type:
          - string
          - 'null'
          format: uuid
        rewound_from_generation_id:
          type:
          - string
          - 'null'
          format: uuid
        merged_from_generation_id:
          type:
          - string
          - 'null'
          format: uuid
        reverts_generation_id:
          type:
          - string
          - 'null'
          format: uuid
        message:
          type:
          - string
          - 'null'
          description: What the model said beside its edits.
        answer:
          type:
          - string
          - 'null'
          description: To a question, in Markdown.
        findings:
          type:
          - array
          - 'null'
          items:
            $ref: '#/components/schemas/Finding'
          description: Of a review.
        checks:
          oneOf:
          - $ref: '#/components/schemas/CheckResult'
          - type: 'null'
          description: Null if none ran.
      required:
      - answer
      - answering
      - author_name
      - batch_id
      - budget
      - changes
      - checks
      - conversation
      - created_at
      - error
      - file_count
      - findings
      - gate
      - git_branch
      - id
      - intent
      - kind
      - last_seq
      - merged_from_generation_id
      - message
      - model
      - origin
      - parent_generation_id
      - parent_id
      - pause_reason
      - project_id
      - prompt
      - quality_score
      - replaced_models
      - reverts_generation_id
      - review_feedback
      - rewound_from_generation_id
      - schema
      - status
      - title
      - usage
      - version
    GenerationChangeRequest:
      type: object
      properties:
        checks:
          oneOf:
          - $ref: '#/components/schemas/ChecksRequest'
          - type: 'null'
          description: Null for none.
      required:
      - checks
    GenerationOrigin:
      enum:
      - import
      - generate
      - iterate
      - edit
      - merge
      - revert
      - ask
      type: string
    IfSameNameEnum:
      enum:
      - add
      - replace
      - refuse
      type: string
    ImportRequest:
      type: object
      properties:
        archive:
          type: string
          format: binary
          description: A zip, in a multipart body.
        encoding:
          description: Of the zip's unmarked names.
          oneOf:
          - type:
            - string
            - 'null'
            pattern: ^[\w -]{1,40}$
          - type: string
            maxLength: 0
        folder:
          type: string
          format: binary
          description: Files' contents, end to end.
        listing:
          description: 'With `folder`: a JSON list of each one''s [path, size].'
        keep_root:
          type: boolean
          description: 'Keep a lone folder that wraps the zip''s files. Default: false.'
        exact:
          type: boolean
          description: 'Keep every file under the path given, ignored or not. Default:
            false.'
        name:
          type: string
          minLength: 1
          maxLength: 200
        files:
          type: object
          additionalProperties:
            type: string
        checks:
          oneOf:
          - $ref: '#/components/schemas/ChecksRequest'
          - type: 'null'
        checkout:
          type: string
          minLength: 1
          description: A key to find the project by.
          maxLength: 64
        untracked:
          type: array
          items:
            type: string
          description: A JSON list of the files that git does not track. No model
            is shown their text unasked.
        text_encoding:
          type: string
          description: Of the files that are not Unicode, such as cp1251. If empty,
            each one's is guessed.
          maxLength: 40
      required:
      - name
    ImportedProject:
      type: object
      properties:
        id:
          type: string
          format: uuid
          readOnly: true
        name:
          type: string
          readOnly: true
        active_generation_id:
          type:
          - string
          - 'null'
          format: uuid
          readOnly: true
        version_count:
          type: integer
          readOnly: true
        checks:
          oneOf:
          - $ref: '#/components/schemas/Checks'
          - type: 'null'
          readOnly: true
        text_encoding:
          type: string
          readOnly: true
          description: Of files that are not Unicode.
        created_at:
          type: string
          format: date-time
          readOnly: true
        stripped_prefix:
          type:
          - string
          - 'null'
          description: The wrapping folder that was dropped.
        skipped:
          type: array
          items:
            $ref: '#/components/schemas/Skipped'
        encoding:
          type:
          - string
          - 'null'
          description: What the zip's unmarked names were read as. Null if it had
            none.
        guessed_encodings:
          type: object
          additionalProperties:
            type: string
          description: Of files' contents, by path.
        guessed_executable:
          type: array
          items:
            type: string
          description: 'New files that came with no mode, and start with #!.'
      required:
      - active_generation_id
      - checks
      - created_at
      - encoding
      - guessed_encodings
      - guessed_executable
      - id
      - name
      - skipped
      - stripped_prefix
      - text_encoding
      - version_count
    IntentDetectedEvent:
      type: object
      properties:
        type:
          type: string
          const: intent_detected
        at:
          format: date-time
          type: string
        seq:
          type: integer
        intent:
          type: string
        parent_file_count:
          type: integer
        by:
          type: string
          description: The user whose command caused it.
      required:
      - type
      - at
      - seq
      - intent
      - parent_file_count
    IterateRequest:
      type: object
      properties:
        model:
          type:
          - string
          - 'null'
          maxLength: 500
        budget:
          oneOf:
          - $ref: '#/components/schemas/BudgetRequest'
          - type: 'null'
        tech_stack:
          oneOf:
          - type: string
          - type: array
            items: {}
          - type: object
            additionalProperties: {}
          - type: 'null'
        domain:
          oneOf:
          - type: string
          - type: array
            items: {}
          - type: object
            additionalProperties: {}
          - type: 'null'
        constraints:
          oneOf:
          - type: string
          - type: array
            items: {}
          - type: object
            additionalProperties: {}
          - type: 'null'
        parent_generation_id:
          type: string
          format: uuid
        modification_prompt:
          type: string
          minLength: 1
          maxLength: 100000
        review:
          type: boolean
          description: 'Wait at a gate that shows the diff. Default: false.'
        from_checkout:
          type: boolean
          description: 'You apply it to the project''s checkout, whose files then
            say whether it stays. Default: false.'
        include_paths:
          type:
          - array
          - 'null'
          items:
            type: string
            minLength: 1
            maxLength: 1000
          description: Files or folders to show the model first.
          maxItems: 500
        may_remove:
          type:
          - array
          - 'null'
          items:
            type: string
            minLength: 1
            maxLength: 1000
          description: Files or folders that may be removed, or lose code, with no
            removal gate.
          maxItems: 500
        checks:
          oneOf:
          - $ref: '#/components/schemas/ChecksRequest'
          - type: 'null'
          description: The project's by default. Null for none.
        git_branch:
          type: string
          description: The terminal commits it to no other branch.
          maxLength: 1000
        batch_id:
          type:
          - string
          - 'null'
          format: uuid
          description: Documents, such as a specification.
        workspace:
          oneOf:
          - $ref: '#/components/schemas/WorkspaceRequest'
          - type: 'null'
          description: You answer the run's `command` gates.
        conversation:
          type: string
          description: Any key. The model is told the project's earlier turns that
            have it, and no others.
          maxLength: 1100
      required:
      - modification_prompt
      - parent_generation_id
    IterationCompletedEvent:
      type: object
      properties:
        type:
          type: string
          const: iteration_completed
        at:
          format: date-time
          type: string
        seq:
          type: integer
        iteration:
          type: integer
        max_iterations:
          type: integer
        extra:
          type: boolean
        reason:
          type: string
        score:
          type: number
        summary:
          type: string
        by:
          type: string
          description: The user whose command caused it.
      required:
      - type
      - at
      - seq
      - iteration
      - max_iterations
      - extra
      - reason
      - score
      - summary
    IterationStartedEvent:
      type: object
      properties:
        type:
          type: string
          const: iteration_started
        at:
          format: date-time
          type: string
        seq:
          type: integer
        iteration:
          type: integer
        max_iterations:
          type: integer
        extra:
          type: boolean
        reason:
          type: string
        by:
          type: string
          description: The user whose command caused it.
      required:
      - type
      - at
      - seq
      - iteration
      - max_iterations
      - extra
      - reason
    LastMessages:
      properties:
        last:
          exclusiveMaximum: 1000000000
          minimum: 0
          title: Last
          type: integer
      required:
      - last
      title: LastMessages
      type: object
    LessonLearnedEvent:
      type: object
      properties:
        type:
          type: string
          const: lesson_learned
        at:
          format: date-time
          type: string
        seq:
          type: integer
        note_id:
          format: uuid
          type: string
        by:
          type: string
          description: The user whose command caused it.
      required:
      - type
      - at
      - seq
      - note_id
    LogicConfig:
      properties:
        next_step_order:
          anyOf:
          - exclusiveMaximum: 1000000000
            exclusiveMinimum: -1000000000
            type: integer
          - type: 'null'
          title: Next Step Order
        max_loops:
          anyOf:
          - exclusiveMaximum: 1000000000
            exclusiveMinimum: -1000000000
            type: integer
          - type: 'null'
          title: Max Loops
        loop_mode:
          allOf:
          - $ref: '#/components/schemas/LoopModeEnum'
          title: Loop Mode
          description: 'Default: "iteration".'
        exit_condition:
          anyOf:
          - $ref: '#/components/schemas/ExitCondition'
          - type: 'null'
      title: LogicConfig
      type: object
    LoopBreakEvent:
      type: object
      properties:
        type:
          type: string
          const: loop_break
        at:
          format: date-time
          type: string
        seq:
          type: integer
        next_step_order:
          type: integer
        executed_loops:
          type: integer
        max_loops:
          type: integer
        max_loops_reached:
          type: boolean
        loop_mode:
          type: string
        exit_condition_met:
          type: boolean
        by:
          type: string
          description: The user whose command caused it.
      required:
      - type
      - at
      - seq
      - next_step_order
      - executed_loops
      - max_loops
      - max_loops_reached
      - loop_mode
      - exit_condition_met
    LoopContinueEvent:
      type: object
      properties:
        type:
          type: string
          const: loop_continue
        at:
          format: date-time
          type: string
        seq:
          type: integer
        next_step_order:
          type: integer
        executed_loops:
          type: integer
        max_loops:
          type: integer
        max_loops_reached:
          type: boolean
        loop_mode:
          type: string
        exit_condition_met:
          type: boolean
        by:
          type: string
          description: The user whose command caused it.
      required:
      - type
      - at
      - seq
      - next_step_order
      - executed_loops
      - max_loops
      - max_loops_reached
      - loop_mode
      - exit_condition_met
    LoopDecision:
      type: object
      description: Empty on a step with no loop.
      properties:
        next_step_order:
          type: integer
        executed_loops:
          type: integer
        max_loops:
          type: integer
        max_loops_reached:
          type: boolean
        loop_mode:
          $ref: '#/components/schemas/LoopModeEnum'
        exit_condition_met:
          type: boolean
    LoopModeEnum:
      enum:
      - iteration
      - round
      type: string
    MadeElsewhere:
      type: object
      properties:
        id:
          type: string
          format: uuid
        version:
          type: integer
        title:
          type: string
        paths:
          type: array
          items:
            type: string
      required:
      - id
      - paths
      - title
      - version
    MemoryEntry:
      type: object
      properties:
        type:
          type: string
          description: note, lesson or plan.
        id:
          type: string
          format: uuid
        title:
          type: string
        selected:
          type: boolean
          description: False if a search found it.
        use:
          allOf:
          - $ref: '#/components/schemas/UseEnum'
          description: How much of it fitted the budget.
        deleted:
          type: boolean
      required:
      - id
      - selected
      - title
      - type
      - use
    MergePreview:
      type: object
      properties:
        brings:
          type: array
          items:
            $ref: '#/components/schemas/MadeElsewhere'
          description: Each version whose changes the other one lacks.
        conflicts:
          type: array
          items:
            type: string
        diff:
          type: string
          description: Of all that merges.
      required:
      - brings
      - conflicts
      - diff
    MergeRequest:
      type: object
      properties:
        model:
          type:
          - string
          - 'null'
          maxLength: 500
        budget:
          oneOf:
          - $ref: '#/components/schemas/BudgetRequest'
          - type: 'null'
        onto:
          type:
          - string
          - 'null'
          format: uuid
          description: A version. The active one by default.
        dry_run:
          type: boolean
          description: 'Answer with what it would bring, and store nothing. Default:
            false.'
        redo:
          type: boolean
          description: 'If lines conflict, a model makes the change again. Default:
            false.'
        review:
          type: boolean
          description: 'What a model makes again waits at a gate. Default: false.'
        checks:
          oneOf:
          - $ref: '#/components/schemas/ChecksRequest'
          - type: 'null'
          description: The project's by default. Null for none.
    Message:
      type: object
      properties:
        id:
          type: string
          format: uuid
          description: Also the id of its step log.
        step_order:
          type: integer
        speaker:
          type: string
        content:
          type: string
        data:
          description: The validated value, if the step has an `output` schema.
        citations:
          type: array
          items:
            $ref: '#/components/schemas/Citation'
        doubts:
          type: array
          items:
            type: string
          description: The texts of a typed value or other data whose figures are
            in doubt.
        loop_iteration:
          type:
          - integer
          - 'null'
        max_loops:
          type:
          - integer
          - 'null'
        result_type:
          type:
          - string
          - 'null'
        cut:
          type: boolean
          description: The model stopped at its output limit.
        model:
          type:
          - string
          - 'null'
          description: Null if a person wrote it.
        author_name:
          type:
          - string
          - 'null'
          description: The person who wrote it.
        created_at:
          type: string
          format: date-time
      required:
      - author_name
      - citations
      - content
      - created_at
      - cut
      - data
      - doubts
      - id
      - loop_iteration
      - max_loops
      - model
      - result_type
      - speaker
      - step_order
    ModelSpec:
      type: object
      properties:
        id:
          type: string
        provider:
          type: string
        name:
          type: string
        context:
          type: integer
          description: Tokens.
        price:
          type:
          - array
          - 'null'
          items:
            type: number
            format: double
          description: Dollars per million tokens, in and out.
        default:
          type: boolean
        starter:
          type: boolean
        notice:
          type:
          - string
          - 'null'
      required:
      - context
      - default
      - id
      - name
      - notice
      - price
      - provider
      - starter
    NamedStepChangeRequest:
      type: object
      properties:
        goal:
          type:
          - string
          - 'null'
          minLength: 1
          maxLength: 4000
        depends_on:
          type:
          - array
          - 'null'
          items:
            type: integer
            maximum: 1000000
            minimum: 0
          maxItems: 100
        columns:
          type:
          - array
          - 'null'
          items:
            $ref: '#/components/schemas/StepColumnRequest'
          description: 'With any, the step is for each source: a table asks them of
            every one.'
          maxItems: 20
        findings:
          type:
          - string
          - 'null'
          minLength: 1
          description: Pins them.
          maxLength: 500000
        version:
          type:
          - integer
          - 'null'
          maximum: 1000000000
          minimum: 0
          description: The version that the text started from, whose quotes its markers
            cite. The latest unless given.
        inputs:
          type:
          - string
          - 'null'
          minLength: 1
          description: The `inputs` that the text had when you began. If they have
            changed since, your text is stale.
          maxLength: 64
        step_id:
          type: integer
          maximum: 1000000
          minimum: 0
      required:
      - step_id
    NewChecksRequest:
      type: object
      properties:
        command:
          type: string
          description: By default, the one that the design proposes.
          maxLength: 2000
        runner:
          $ref: '#/components/schemas/RunnerEnum'
        setup:
          type:
          - string
          - 'null'
          description: Installs its packages.
          maxLength: 2000
        timeout:
          type:
          - integer
          - 'null'
          maximum: 3600
          minimum: 1
          description: In seconds.
      required:
      - runner
    NewGenerationRequest:
      type: object
      properties:
        model:
          type:
          - string
          - 'null'
          maxLength: 500
        budget:
          oneOf:
          - $ref: '#/components/schemas/BudgetRequest'
          - type: 'null'
        tech_stack:
          oneOf:
          - type: string
          - type: array
            items: {}
          - type: object
            additionalProperties: {}
          - type: 'null'
        domain:
          oneOf:
          - type: string
          - type: array
            items: {}
          - type: object
            additionalProperties: {}
          - type: 'null'
        constraints:
          oneOf:
          - type: string
          - type: array
            items: {}
          - type: object
            additionalProperties: {}
          - type: 'null'
        prompt:
          type: string
          minLength: 1
          maxLength: 100000
        name:
          type:
          - string
          - 'null'
          maxLength: 200
        checks:
          oneOf:
          - $ref: '#/components/schemas/NewChecksRequest'
          - type: 'null'
        workspace:
          oneOf:
          - $ref: '#/components/schemas/WorkspaceRequest'
          - type: 'null'
          description: You answer the run's `command` gates.
        checkout:
          type: string
          minLength: 1
          description: A key to find the project by.
          maxLength: 64
        project_id:
          type: string
          format: uuid
          description: Your project to start again in. Unless all its tries were rejected,
            another is made.
        review:
          type: boolean
          description: 'Wait at a gate that shows the files. Default: false.'
        conversation:
          type: string
          description: Any key. The model is told the project's earlier turns that
            have it, and no others.
          maxLength: 1100
      required:
      - prompt
    NewPlanRequest:
      type: object
      properties:
        model:
          type:
          - string
          - 'null'
          maxLength: 500
        budget:
          oneOf:
          - $ref: '#/components/schemas/BudgetRequest'
          - type: 'null'
        goal:
          type: string
          minLength: 1
          maxLength: 200000
        max_iterations:
          type: integer
          maximum: 100
          minimum: 1
          description: 'Default: 1.'
        checkpoint_interval:
          type: integer
          maximum: 10000
          minimum: 1
          description: 'Default: 2.'
        selected_notes:
          type:
          - array
          - 'null'
          items:
            type: string
            format: uuid
          description: Ids of your notes, most important first.
          maxItems: 200
        selected_plans:
          type:
          - array
          - 'null'
          items:
            type: string
            format: uuid
          description: Ids of your earlier plans.
          maxItems: 200
        search_memory:
          type: boolean
          description: 'Search your memory if nothing is selected. Default: true.'
        batch_id:
          type:
          - string
          - 'null'
          format: uuid
          description: Documents to draw on and cite.
        models:
          oneOf:
          - $ref: '#/components/schemas/AgentModelsRequest'
          - type: 'null'
          description: By agent. The others use `model`.
      required:
      - goal
    NewResearchRequest:
      type: object
      properties:
        model:
          type:
          - string
          - 'null'
          maxLength: 500
        budget:
          oneOf:
          - $ref: '#/components/schemas/BudgetRequest'
          - type: 'null'
        batch_id:
          type: string
          format: uuid
        question:
          type: string
          minLength: 1
          maxLength: 10000
        style:
          type:
          - string
          - 'null'
          maxLength: 4000
        web_search:
          type: boolean
          description: 'Default: false.'
        auto_approve:
          type: boolean
          description: 'Default: false.'
        verify:
          type: boolean
          description: 'Have a model check each claim against its quotes. Default:
            false.'
        dig:
          type:
          - boolean
          - 'null'
          description: Ask for other searches even if a goal matches nothing. As verify.
        models:
          oneOf:
          - $ref: '#/components/schemas/PhaseModelsRequest'
          - type: 'null'
        plan:
          type:
          - array
          - 'null'
          items:
            $ref: '#/components/schemas/PlannedStepRequest'
          maxItems: 100
          minItems: 1
      required:
      - batch_id
      - question
    NewRowsRequest:
      type: object
      properties:
        dry_run:
          type: boolean
          description: 'Change nothing, and give only the `preview`. Default: false.'
        rows:
          oneOf:
          - type: array
            items:
              type: object
          - type: string
      required:
      - rows
    NewScheduleRequest:
      type: object
      properties:
        cron:
          type: string
          minLength: 1
          description: Five fields, such as `0 7 * * MON-FRI`.
          maxLength: 200
        timezone:
          type: string
          minLength: 1
          description: Such as Europe/Lisbon. UTC by default.
          maxLength: 100
        topic:
          type: string
          minLength: 1
          maxLength: 1000000
        model:
          type:
          - string
          - 'null'
          maxLength: 500
        budget:
          oneOf:
          - $ref: '#/components/schemas/BudgetRequest'
          - type: 'null'
          description: For each time. 100 calls by default.
        enabled:
          type: boolean
        refresh:
          type:
          - string
          - 'null'
          format: uuid
          description: A research or a table.
        flow_id:
          type:
          - string
          - 'null'
          format: uuid
        batch_id:
          type:
          - string
          - 'null'
          format: uuid
          description: For the flow to read.
      required:
      - cron
    NewSessionRequest:
      type: object
      properties:
        model:
          type:
          - string
          - 'null'
          maxLength: 500
        budget:
          oneOf:
          - $ref: '#/components/schemas/BudgetRequest'
          - type: 'null'
        flow_id:
          type: string
          format: uuid
        topic:
          type: string
          minLength: 1
          maxLength: 1000000
        autoplay:
          type: boolean
          description: 'Default: false.'
        batch_id:
          type:
          - string
          - 'null'
          format: uuid
          description: Documents for the roles to cite.
        cast:
          type:
          - object
          - 'null'
          additionalProperties:
            type: string
            minLength: 1
          description: Role name to role id, or "human".
      required:
      - flow_id
      - topic
    NewShareRequest:
      type: object
      properties:
        role:
          $ref: '#/components/schemas/ShareRoleName'
        prompts:
          type: boolean
          description: 'Of a run or a project: also show exact prompts, and the memory
            that a run drew on. Default: false.'
        kind:
          $ref: '#/components/schemas/ShareKind'
        id:
          type: string
          format: uuid
          description: Of what to share.
        user:
          type:
          - string
          - 'null'
          minLength: 1
          description: A username.
          maxLength: 150
        group:
          type:
          - string
          - 'null'
          minLength: 1
          description: A group's name.
          maxLength: 150
      required:
      - id
      - kind
      - role
    NewSourceRequest:
      type: object
      description: One of `text`, `url` and `file`.
      properties:
        title:
          type:
          - string
          - 'null'
          maxLength: 300
        text:
          type: string
          minLength: 1
        url:
          type: string
          minLength: 1
          maxLength: 2000
        file:
          type: string
          format: binary
          description: A document, or a zip of documents.
        encoding:
          type:
          - string
          - 'null'
          description: Of a text file. Detected if left out.
          maxLength: 40
        if_same_name:
          allOf:
          - $ref: '#/components/schemas/IfSameNameEnum'
          description: When the batch has a file of this name with other content.
            It is added beside that unless you say.
    NewStepRequest:
      type: object
      properties:
        step_id:
          type: integer
          maximum: 1000000
          minimum: 0
          description: The next free one unless given.
        goal:
          type: string
          minLength: 1
          maxLength: 4000
        depends_on:
          type:
          - array
          - 'null'
          items:
            type: integer
            maximum: 1000000
            minimum: 0
          maxItems: 100
        columns:
          type:
          - array
          - 'null'
          items:
            $ref: '#/components/schemas/StepColumnRequest'
          description: 'With any, the step is for each source: a table asks them of
            every one.'
          maxItems: 20
        dry_run:
          type: boolean
          description: 'Say what would rerun, and change nothing. Default: false.'
        regenerate_report:
          type: boolean
          description: 'Default: true.'
        revision:
          type:
          - integer
          - 'null'
          minimum: 0
      required:
      - goal
    NewSuggestionRequest:
      type: object
      properties:
        phase_key:
          type: string
          minLength: 1
          maxLength: 100
        selected_range:
          allOf:
          - $ref: '#/components/schemas/RangeRequest'
          description: In Unicode code points.
        selected_text:
          type: string
          minLength: 1
          maxLength: 500000
        instruction:
          type: string
          minLength: 1
          maxLength: 4000
        revision:
          type:
          - integer
          - 'null'
          minimum: 0
        version:
          type:
          - integer
          - 'null'
          minimum: 0
      required:
      - instruction
      - phase_key
      - selected_range
      - selected_text
    NewTableRequest:
      type: object
      properties:
        model:
          type:
          - string
          - 'null'
          maxLength: 500
        budget:
          oneOf:
          - $ref: '#/components/schemas/BudgetRequest'
          - type: 'null'
        name:
          type:
          - string
          - 'null'
          maxLength: 200
        batch_id:
          type:
          - string
          - 'null'
          format: uuid
          description: Each of its sources is a row.
        rows:
          oneOf:
          - type: array
            items:
              type: object
          - type: string
          - type: 'null'
          description: 'In place of a batch: objects, CSV as text, or a CSV or XLSX
            file.'
        columns:
          type: array
          items:
            $ref: '#/components/schemas/ColumnRequest'
          maxItems: 50
          minItems: 1
        pilot:
          type:
          - integer
          - 'null'
          maximum: 10000
          minimum: 0
          description: Do so many rows, and wait at a `pilot` gate.
      required:
      - columns
    NewVersionRequest:
      type: object
      description: One of `text`, `url` and `file`.
      properties:
        title:
          type:
          - string
          - 'null'
          maxLength: 300
        text:
          type: string
          minLength: 1
        url:
          type: string
          minLength: 1
          maxLength: 2000
        file:
          type: string
          format: binary
          description: A document, or a zip of documents.
        encoding:
          type:
          - string
          - 'null'
          description: Of a text file. Detected if left out.
          maxLength: 40
    NewWebhook:
      type: object
      properties:
        id:
          type: string
          format: uuid
          readOnly: true
        url:
          type: string
          maxLength: 2000
        events:
          type: array
          items:
            type: string
          description: Types of stored events, or one status, such as `status.failed`.
          maxItems: 200
        format:
          $ref: '#/components/schemas/FormatEnum'
        enabled:
          type: boolean
          description: A receiver that answers 410 turns it off.
        created_at:
          type: string
          format: date-time
          readOnly: true
        secret:
          type: string
          description: For checking signatures. No other answer has it.
      required:
      - created_at
      - events
      - id
      - secret
      - url
    Note:
      type: object
      properties:
        id:
          type: string
          format: uuid
          readOnly: true
        title:
          type: string
          maxLength: 200
        content:
          type: string
          maxLength: 200000
        origin:
          type: string
          readOnly: true
          description: written or learned
        plan_id:
          type:
          - string
          - 'null'
          format: uuid
          readOnly: true
          description: The plan that taught this lesson.
        revision:
          type:
          - integer
          - 'null'
          description: 'Send the one that you read: a 409 if the note has changed
            since.'
        created_at:
          type: string
          format: date-time
          readOnly: true
        updated_at:
          type: string
          format: date-time
          readOnly: true
      required:
      - content
      - created_at
      - id
      - origin
      - plan_id
      - updated_at
    NoteRequest:
      type: object
      properties:
        title:
          type: string
          maxLength: 200
        content:
          type: string
          minLength: 1
          maxLength: 200000
        revision:
          type:
          - integer
          - 'null'
          description: 'Send the one that you read: a 409 if the note has changed
            since.'
      required:
      - content
    NullEnum:
      type: 'null'
    OutcomeEnum:
      enum:
      - succeeded
      - invalid
      - failed
      - superseded
      type: string
    PaginatedArtifactList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Artifact'
        next:
          type:
          - string
          - 'null'
    PaginatedBatchList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Batch'
        next:
          type:
          - string
          - 'null'
    PaginatedDeliveryList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Delivery'
        next:
          type:
          - string
          - 'null'
    PaginatedFileList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/File'
        next:
          type:
          - string
          - 'null'
    PaginatedFlowList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Flow'
        next:
          type:
          - string
          - 'null'
    PaginatedGateRecordList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/GateRecord'
        next:
          type:
          - string
          - 'null'
    PaginatedGenerationList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Generation'
        next:
          type:
          - string
          - 'null'
    PaginatedMessageList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Message'
        next:
          type:
          - string
          - 'null'
    PaginatedModelSpecList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/ModelSpec'
        next:
          type:
          - string
          - 'null'
    PaginatedNoteList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Note'
        next:
          type:
          - string
          - 'null'
    PaginatedPassageList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Passage'
        next:
          type:
          - string
          - 'null'
    PaginatedProjectList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Project'
        next:
          type:
          - string
          - 'null'
    PaginatedRoleList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Role'
        next:
          type:
          - string
          - 'null'
    PaginatedRunList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Run'
        next:
          type:
          - string
          - 'null'
    PaginatedScheduleList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Schedule'
        next:
          type:
          - string
          - 'null'
    PaginatedShareList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Share'
        next:
          type:
          - string
          - 'null'
    PaginatedSourceList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Source'
        next:
          type:
          - string
          - 'null'
    PaginatedStepLogList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/StepLog'
        next:
          type:
          - string
          - 'null'
    PaginatedTaskList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Task'
        next:
          type:
          - string
          - 'null'
    PaginatedToolCallList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/ToolCall'
        next:
          type:
          - string
          - 'null'
    PaginatedWebhookList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Webhook'
        next:
          type:
          - string
          - 'null'
    Passage:
      type: object
      properties:
        source_id:
          type: string
          format: uuid
        source_title:
          type: string
        section:
          type:
          - string
          - 'null'
          description: The heading that it stands under.
        page:
          type:
          - integer
          - 'null'
        text:
          type: string
        start:
          type: integer
        end:
          type: integer
        score:
          type: number
          format: double
      required:
      - end
      - page
      - score
      - section
      - source_id
      - source_title
      - start
      - text
    PatchedBatchDetailRequest:
      type: object
      properties:
        name:
          type: string
          minLength: 1
          maxLength: 200
        origin:
          type: string
          writeOnly: true
          description: Any key, to find it again with `?origin=`.
          maxLength: 64
        index_ahead:
          type: boolean
          description: If not, its search is prepared when it is first needed.
    PatchedFlowRequest:
      type: object
      properties:
        name:
          type: string
          minLength: 1
          maxLength: 200
        description:
          type: string
        roles:
          type: array
          items:
            $ref: '#/components/schemas/FlowRoleRequest'
        steps:
          type: array
          items:
            $ref: '#/components/schemas/FlowStepRequest'
        revision:
          type: integer
          maximum: 9223372036854775807
          minimum: 0
          format: int64
          description: Rises with each save. A write that sends an older one is refused.
    PatchedNoteRequest:
      type: object
      properties:
        title:
          type: string
          maxLength: 200
        content:
          type: string
          minLength: 1
          maxLength: 200000
        revision:
          type:
          - integer
          - 'null'
          description: 'Send the one that you read: a 409 if the note has changed
            since.'
    PatchedRoleRequest:
      type: object
      properties:
        name:
          type: string
          minLength: 1
          maxLength: 200
        prompt:
          type: string
          maxLength: 100000
        model:
          type:
          - string
          - 'null'
          maxLength: 500
        human:
          type: boolean
        revision:
          type: integer
          description: Rises with each save. A write that sends an older one is refused.
    PatchedWebhookRequest:
      type: object
      properties:
        url:
          type: string
          minLength: 1
          maxLength: 2000
        events:
          type: array
          items:
            type: string
            minLength: 1
          description: Types of stored events, or one status, such as `status.failed`.
          maxItems: 200
        format:
          $ref: '#/components/schemas/FormatEnum'
        enabled:
          type: boolean
          description: A receiver that answers 410 turns it off.
    PhaseModels:
      type: object
      properties:
        plan:
          type:
          - string
          - 'null'
          description: Proposes the plan.
          maxLength: 500
        step:
          type:
          - string
          - 'null'
          description: Reads the sources and writes findings.
          maxLength: 500
        verify:
          type:
          - string
          - 'null'
          description: Checks claims.
          maxLength: 500
        report:
          type:
          - string
          - 'null'
          description: Writes the report, answers and suggestions.
          maxLength: 500
    PhaseModelsRequest:
      type: object
      properties:
        plan:
          type:
          - string
          - 'null'
          description: Proposes the plan.
          maxLength: 500
        step:
          type:
          - string
          - 'null'
          description: Reads the sources and writes findings.
          maxLength: 500
        verify:
          type:
          - string
          - 'null'
          description: Checks claims.
          maxLength: 500
        report:
          type:
          - string
          - 'null'
          description: Writes the report, answers and suggestions.
          maxLength: 500
    Plan:
      type: object
      properties:
        id:
          type: string
          format: uuid
        kind:
          type: string
        title:
          type: string
        status:
          $ref: '#/components/schemas/RunStatus'
        pause_reason:
          type:
          - string
          - 'null'
          description: person or budget or stuck
        error:
          type:
          - string
          - 'null'
        answering:
          type: boolean
          description: A question about it is being answered, whatever its status.
        gate:
          oneOf:
          - $ref: '#/components/schemas/Gate'
          - type: 'null'
        parent_id:
          type:
          - string
          - 'null'
          format: uuid
          description: The run that started it.
        model:
          type: string
        replaced_models:
          type: object
          additionalProperties:
            type: string
        usage:
          $ref: '#/components/schemas/Usage'
        budget:
          allOf:
          - $ref: '#/components/schemas/Budget'
          readOnly: true
        last_seq:
          type: integer
        created_at:
          type: string
          format: date-time
        goal:
          type: string
        proposal:
          oneOf:
          - $ref: '#/components/schemas/Proposal'
          - type: 'null'
          readOnly: true
        iteration:
          type: integer
          description: Scheduled iterations finished.
        max_iterations:
          type: integer
        checkpoint_interval:
          type: integer
        checkpoints:
          type: array
          items:
            $ref: '#/components/schemas/Checkpoint'
          readOnly: true
        memory:
          type: array
          items:
            $ref: '#/components/schemas/MemoryEntry'
          readOnly: true
        plan_content:
          type:
          - string
          - 'null'
          description: The newest version, in Markdown.
        citations:
          type: array
          items:
            $ref: '#/components/schemas/Citation'
          readOnly: true
          description: Of `plan_content`.
        replaced_sources:
          type: array
          items:
            $ref: '#/components/schemas/SourceName'
          readOnly: true
          description: The old versions that `plan_content` cites.
        coverage:
          type: array
          items:
            $ref: '#/components/schemas/Coverage'
          readOnly: true
          description: Each source, and how much was read.
        plan_metadata:
          allOf:
          - $ref: '#/components/schemas/PlanMetadata'
          readOnly: true
        batch_id:
          type:
          - string
          - 'null'
          format: uuid
        models:
          type: object
          additionalProperties:
            type: string
          readOnly: true
          description: What each agent that has its own model plays on.
        refinements:
          type: array
          items:
            $ref: '#/components/schemas/Refinement'
          readOnly: true
        answers:
          type: array
          items:
            $ref: '#/components/schemas/FollowUp'
          readOnly: true
      required:
      - answering
      - answers
      - batch_id
      - budget
      - checkpoint_interval
      - checkpoints
      - citations
      - coverage
      - created_at
      - error
      - gate
      - goal
      - id
      - iteration
      - kind
      - last_seq
      - max_iterations
      - memory
      - model
      - models
      - parent_id
      - pause_reason
      - plan_content
      - plan_metadata
      - proposal
      - refinements
      - replaced_models
      - replaced_sources
      - status
      - title
      - usage
    PlanIssue:
      type: object
      properties:
        severity:
          type: string
          description: high, medium, low
        problem:
          type: string
        fix:
          type: string
      required:
      - fix
      - problem
      - severity
    PlanMetadata:
      type: object
      properties:
        iterations:
          type: integer
          description: Finished, extra ones included.
        extra_iterations:
          type: integer
        checkpoints:
          type: integer
        frameworks_used:
          type: array
          items:
            type: string
          description: Named in the plan's text.
        data_points:
          type: array
          items:
            type: string
          description: Quoted from the plan's text.
        scores:
          type: array
          items:
            $ref: '#/components/schemas/PlanScore'
        marks:
          type:
          - object
          - 'null'
          additionalProperties:
            type: integer
        summary:
          type:
          - string
          - 'null'
        open_issues:
          type: array
          items:
            $ref: '#/components/schemas/PlanIssue'
        verified:
          type: boolean
          description: The last score and the open issues are about this very text.
        edited:
          type: boolean
          description: A person wrote this version.
        cut:
          type: boolean
          description: The model stopped at its output limit.
      required:
      - checkpoints
      - cut
      - data_points
      - edited
      - extra_iterations
      - frameworks_used
      - iterations
      - marks
      - open_issues
      - scores
      - summary
      - verified
    PlanReadyEvent:
      type: object
      properties:
        type:
          type: string
          const: plan_ready
        at:
          format: date-time
          type: string
        seq:
          type: integer
        steps:
          items:
            additionalProperties: true
            type: object
          type: array
        by:
          type: string
          description: The user whose command caused it.
      required:
      - type
      - at
      - seq
      - steps
    PlanScore:
      type: object
      properties:
        iteration:
          type: integer
        reason:
          type: string
          description: scheduled, adjust, refine, closing, message
        score:
          type: number
          format: double
          description: The mean of the marks, from 0 to 10.
      required:
      - iteration
      - reason
      - score
    PlannedStepRequest:
      type: object
      properties:
        step_id:
          type: integer
          maximum: 1000000
          minimum: 0
        goal:
          type: string
          minLength: 1
          maxLength: 4000
        depends_on:
          type:
          - array
          - 'null'
          items:
            type: integer
            maximum: 1000000
            minimum: 0
          maxItems: 100
        columns:
          type:
          - array
          - 'null'
          items:
            $ref: '#/components/schemas/StepColumnRequest'
          description: 'With any, the step is for each source: a table asks them of
            every one.'
          maxItems: 20
      required:
      - goal
      - step_id
    PlayedStep:
      type: object
      properties:
        message:
          oneOf:
          - $ref: '#/components/schemas/Message'
          - type: 'null'
        execution_info:
          oneOf:
          - $ref: '#/components/schemas/ExecutionInfo'
          - type: 'null'
        gate:
          oneOf:
          - $ref: '#/components/schemas/Gate'
          - type: 'null'
      required:
      - execution_info
      - gate
      - message
    Project:
      type: object
      properties:
        id:
          type: string
          format: uuid
          readOnly: true
        name:
          type: string
          readOnly: true
        active_generation_id:
          type:
          - string
          - 'null'
          format: uuid
          readOnly: true
        version_count:
          type: integer
          readOnly: true
        checks:
          oneOf:
          - $ref: '#/components/schemas/Checks'
          - type: 'null'
          readOnly: true
        text_encoding:
          type: string
          readOnly: true
          description: Of files that are not Unicode.
        created_at:
          type: string
          format: date-time
          readOnly: true
      required:
      - active_generation_id
      - checks
      - created_at
      - id
      - name
      - text_encoding
      - version_count
    ProjectChangeRequest:
      type: object
      properties:
        name:
          type: string
          minLength: 1
          maxLength: 200
        active_generation_id:
          type: string
          format: uuid
          description: Rolls back or forward to that version.
        checks:
          oneOf:
          - $ref: '#/components/schemas/ChecksRequest'
          - type: 'null'
          description: Null for none.
        text_encoding:
          type: string
          description: Of the files that are not Unicode, such as cp1251. If empty,
            each one's is guessed.
          maxLength: 40
    PromptMessage:
      type: object
      properties:
        role:
          $ref: '#/components/schemas/PromptMessageRoleEnum'
        content:
          type: string
        tool_calls:
          type: array
          items:
            type: object
            additionalProperties: {}
          description: id, name, arguments.
        tool_call_id:
          type: string
          description: The call that a tool's turn answers.
      required:
      - content
      - role
    PromptMessageRoleEnum:
      enum:
      - system
      - user
      - assistant
      - tool
      type: string
    Proposal:
      type: object
      properties:
        version:
          type: integer
        approach:
          type: string
        citations:
          type: array
          items:
            $ref: '#/components/schemas/Citation'
        max_iterations:
          type: integer
        checkpoint_interval:
          type: integer
        checkpoints_after:
          type: array
          items:
            type: integer
        memory:
          type: array
          items:
            $ref: '#/components/schemas/MemoryEntry'
        model:
          type: string
        calls:
          type: integer
          description: Of the scheduled iterations.
        estimated_tokens:
          type: integer
        estimated_cost:
          type:
          - number
          - 'null'
          format: double
          description: Dollars, or null if the model has no price.
        cut:
          type: boolean
          description: The model stopped at its output limit.
      required:
      - approach
      - calls
      - checkpoint_interval
      - checkpoints_after
      - citations
      - cut
      - estimated_cost
      - estimated_tokens
      - max_iterations
      - memory
      - model
      - version
    ProposalDecisionRequest:
      type: object
      properties:
        decision:
          allOf:
          - $ref: '#/components/schemas/Decision'
          description: A proposal cannot be finished.
        feedback:
          type:
          - string
          - 'null'
          maxLength: 20000
        text:
          type:
          - string
          - 'null'
          maxLength: 1000000
        result:
          description: For a gate that `takes_result`.
        session_id:
          type: string
          format: uuid
          description: The plan's id.
        gate_id:
          type:
          - string
          - 'null'
          format: uuid
          description: Needed once it has been rewritten.
      required:
      - decision
      - session_id
    ProposalEvent:
      type: object
      properties:
        type:
          type: string
          const: proposal
        at:
          format: date-time
          type: string
        seq:
          type: integer
        gate_id:
          format: uuid
          type: string
        kind:
          type: string
        content:
          additionalProperties: true
          type: object
        decisions:
          items:
            type: string
          type: array
        by:
          type: string
          description: The user whose command caused it.
      required:
      - type
      - at
      - seq
      - gate_id
      - kind
      - content
      - decisions
    QuestionAnsweredEvent:
      type: object
      properties:
        type:
          type: string
          const: question_answered
        at:
          format: date-time
          type: string
        seq:
          type: integer
        question:
          type: string
        answer:
          type: string
        by:
          type: string
          description: The user whose command caused it.
      required:
      - type
      - at
      - seq
      - question
      - answer
    QuestionAskedEvent:
      type: object
      properties:
        type:
          type: string
          const: question_asked
        at:
          format: date-time
          type: string
        seq:
          type: integer
        question:
          type: string
        by:
          type: string
          description: The user whose command caused it.
      required:
      - type
      - at
      - seq
      - question
    QuestionRequest:
      type: object
      properties:
        question:
          type: string
          minLength: 1
          maxLength: 20000
      required:
      - question
    Range:
      type: object
      properties:
        start:
          type: integer
          minimum: 0
        end:
          type: integer
          minimum: 0
      required:
      - end
      - start
    RangeRequest:
      type: object
      properties:
        start:
          type: integer
          minimum: 0
        end:
          type: integer
          minimum: 0
      required:
      - end
      - start
    Refetched:
      type: object
      properties:
        replaced:
          type: array
          items:
            $ref: '#/components/schemas/Source'
          description: The new version of each page whose text has changed.
        problems:
          type: array
          items:
            type: string
          description: Each page that could not be read.
      required:
      - problems
      - replaced
    RefineRequest:
      type: object
      properties:
        model:
          type:
          - string
          - 'null'
          maxLength: 500
        budget:
          oneOf:
          - $ref: '#/components/schemas/BudgetRequest'
          - type: 'null'
        feedback:
          type: string
          minLength: 1
          maxLength: 20000
        replace_models:
          type:
          - object
          - 'null'
          additionalProperties:
            type: string
            minLength: 1
            maxLength: 500
          description: As for `control`.
      required:
      - feedback
    RefineRequestedEvent:
      type: object
      properties:
        type:
          type: string
          const: refine_requested
        at:
          format: date-time
          type: string
        seq:
          type: integer
        feedback:
          type: string
        by:
          type: string
          description: The user whose command caused it.
      required:
      - type
      - at
      - seq
      - feedback
    Refinement:
      type: object
      properties:
        feedback:
          type: string
        author_name:
          type:
          - string
          - 'null'
      required:
      - author_name
      - feedback
    Refresh:
      type: object
      properties:
        summary:
          type: string
        sources:
          type: array
          items:
            type: string
          description: Their titles.
        claims:
          type: array
          items:
            $ref: '#/components/schemas/ChangedClaim'
        created_at:
          type: string
          format: date-time
      required:
      - claims
      - created_at
      - sources
      - summary
    RemarkRequest:
      type: object
      properties:
        text:
          type: string
          minLength: 1
          maxLength: 20000
        interrupt:
          type: boolean
          description: 'Abort a model call in flight, and make it again. Default:
            false.'
      required:
      - text
    Rename:
      type: object
      properties:
        from:
          type: string
        to:
          type: string
      required:
      - from
      - to
    RenamedEvent:
      type: object
      properties:
        type:
          type: string
          const: renamed
        at:
          format: date-time
          type: string
        seq:
          type: integer
        title:
          type: string
        by:
          type: string
          description: The user whose command caused it.
      required:
      - type
      - at
      - seq
      - title
    Report:
      type: object
      properties:
        status:
          $ref: '#/components/schemas/CellStatus'
        stale:
          type: boolean
          description: What it was made from has changed, or may be about to.
        pinned:
          type: boolean
          description: A person wrote it.
        version:
          type: integer
        inputs:
          type: string
          description: A hash of what it would be made from now. Send it with an edit.
        rerun_status:
          oneOf:
          - $ref: '#/components/schemas/RerunStatus'
          - $ref: '#/components/schemas/NullEnum'
        error:
          type:
          - string
          - 'null'
        author_name:
          type:
          - string
          - 'null'
          description: Of the person who wrote it.
        missed_messages:
          type: integer
          description: How many of people's messages it was written without.
        citations:
          type: array
          items:
            $ref: '#/components/schemas/Citation'
        claims:
          type: array
          items:
            $ref: '#/components/schemas/Claim'
        content:
          type: string
        cut:
          type: boolean
          description: The model stopped at its output limit.
      required:
      - author_name
      - citations
      - claims
      - content
      - cut
      - error
      - inputs
      - missed_messages
      - pinned
      - rerun_status
      - stale
      - status
      - version
    ReportReadyEvent:
      type: object
      properties:
        type:
          type: string
          const: report_ready
        at:
          format: date-time
          type: string
        seq:
          type: integer
        version:
          type: integer
        content:
          type: string
        by:
          type: string
          description: The user whose command caused it.
      required:
      - type
      - at
      - seq
      - version
      - content
    RerunRequest:
      type: object
      properties:
        dry_run:
          type: boolean
          description: 'Say what would rerun, and change nothing. Default: false.'
        regenerate_report:
          type: boolean
          description: 'Default: true.'
    RerunStatus:
      enum:
      - queued
      - running
      - completed
      - failed
      type: string
    Research:
      type: object
      properties:
        id:
          type: string
          format: uuid
        kind:
          type: string
        title:
          type: string
        status:
          $ref: '#/components/schemas/RunStatus'
        pause_reason:
          type:
          - string
          - 'null'
          description: person or budget or stuck
        error:
          type:
          - string
          - 'null'
        answering:
          type: boolean
          description: A question about it is being answered, whatever its status.
        gate:
          oneOf:
          - $ref: '#/components/schemas/Gate'
          - type: 'null'
        parent_id:
          type:
          - string
          - 'null'
          format: uuid
          description: The run that started it.
        model:
          type: string
        replaced_models:
          type: object
          additionalProperties:
            type: string
        usage:
          $ref: '#/components/schemas/Usage'
        budget:
          allOf:
          - $ref: '#/components/schemas/Budget'
          readOnly: true
        last_seq:
          type: integer
        created_at:
          type: string
          format: date-time
        batch_id:
          type: string
          format: uuid
        question:
          type: string
        style:
          type: string
        web_search:
          type: boolean
        verify:
          type: boolean
        dig:
          type: boolean
        models:
          allOf:
          - $ref: '#/components/schemas/PhaseModels'
          readOnly: true
        stage:
          allOf:
          - $ref: '#/components/schemas/StageEnum'
          description: Where the plan stands.
        revision:
          type: integer
        steps:
          type: array
          items:
            $ref: '#/components/schemas/ResearchStep'
          readOnly: true
        report:
          oneOf:
          - $ref: '#/components/schemas/Report'
          - type: 'null'
          readOnly: true
        sources_changed:
          type: boolean
          readOnly: true
          description: The batch has new or replaced sources for a refresh to take
            in.
        replaced_sources:
          type: array
          items:
            $ref: '#/components/schemas/SourceName'
          readOnly: true
          description: Old versions that it still rests on.
        last_refresh:
          oneOf:
          - $ref: '#/components/schemas/Refresh'
          - type: 'null'
          readOnly: true
        coverage:
          type: array
          items:
            $ref: '#/components/schemas/Coverage'
          readOnly: true
          description: Each source, and how much was read.
        unused_sources:
          type: array
          items:
            $ref: '#/components/schemas/SourceName'
          readOnly: true
        removed_sources:
          type: array
          items:
            $ref: '#/components/schemas/SourceName'
          readOnly: true
        answers:
          type: array
          items:
            $ref: '#/components/schemas/FollowUp'
          readOnly: true
        suggestions:
          type: array
          items:
            $ref: '#/components/schemas/Suggestion'
          readOnly: true
          description: The last 10.
      required:
      - answering
      - answers
      - batch_id
      - budget
      - coverage
      - created_at
      - dig
      - error
      - gate
      - id
      - kind
      - last_refresh
      - last_seq
      - model
      - models
      - parent_id
      - pause_reason
      - question
      - removed_sources
      - replaced_models
      - replaced_sources
      - report
      - revision
      - sources_changed
      - stage
      - status
      - steps
      - style
      - suggestions
      - title
      - unused_sources
      - usage
      - verify
      - web_search
    ResearchEditedEvent:
      type: object
      properties:
        type:
          type: string
          const: research_edited
        at:
          format: date-time
          type: string
        seq:
          type: integer
        revision:
          type: integer
        by:
          type: string
          description: The user whose command caused it.
      required:
      - type
      - at
      - seq
      - revision
    ResearchQuestionRequest:
      type: object
      properties:
        question:
          type: string
          minLength: 1
          maxLength: 10000
      required:
      - question
    ResearchRefreshedEvent:
      type: object
      properties:
        type:
          type: string
          const: research_refreshed
        at:
          format: date-time
          type: string
        seq:
          type: integer
        summary:
          type: string
        claims_changed:
          type: integer
        content:
          type: string
        by:
          type: string
          description: The user whose command caused it.
      required:
      - type
      - at
      - seq
      - summary
      - claims_changed
      - content
    ResearchStep:
      type: object
      properties:
        step_id:
          type: integer
          maximum: 1000000
          minimum: 0
        goal:
          type: string
          maxLength: 4000
        depends_on:
          type: array
          items:
            type: integer
            maximum: 1000000
            minimum: 0
          maxItems: 100
        columns:
          type: array
          items:
            $ref: '#/components/schemas/StepColumn'
          description: 'With any, the step is for each source: a table asks them of
            every one.'
          maxItems: 20
        status:
          $ref: '#/components/schemas/CellStatus'
        stale:
          type: boolean
          description: What it was made from has changed, or may be about to.
        pinned:
          type: boolean
          description: A person wrote it.
        version:
          type: integer
        inputs:
          type: string
          description: A hash of what it would be made from now. Send it with an edit.
        rerun_status:
          oneOf:
          - $ref: '#/components/schemas/RerunStatus'
          - $ref: '#/components/schemas/NullEnum'
        error:
          type:
          - string
          - 'null'
        author_name:
          type:
          - string
          - 'null'
          description: Of the person who wrote it.
        missed_messages:
          type: integer
          description: How many of people's messages it was written without.
        citations:
          type: array
          items:
            $ref: '#/components/schemas/Citation'
        claims:
          type: array
          items:
            $ref: '#/components/schemas/Claim'
        table_id:
          type:
          - string
          - 'null'
          format: uuid
          description: Of the table that its findings came from.
        findings:
          type:
          - string
          - 'null'
        searches:
          type: array
          items:
            type: string
          description: What was searched for the findings.
      required:
      - author_name
      - citations
      - claims
      - columns
      - depends_on
      - error
      - findings
      - goal
      - inputs
      - missed_messages
      - pinned
      - rerun_status
      - searches
      - stale
      - status
      - step_id
      - table_id
      - version
    RestoreFindingsRequest:
      type: object
      properties:
        dry_run:
          type: boolean
          description: 'Say what would rerun, and change nothing. Default: false.'
        version:
          type: integer
          maximum: 1000000000
          minimum: 1
        revision:
          type:
          - integer
          - 'null'
          minimum: 0
        regenerate_report:
          type: boolean
          description: 'Default: true.'
      required:
      - version
    RestoreReportRequest:
      type: object
      properties:
        dry_run:
          type: boolean
          description: 'Say what would rerun, and change nothing. Default: false.'
        version:
          type: integer
          maximum: 1000000000
          minimum: 1
        revision:
          type:
          - integer
          - 'null'
          minimum: 0
      required:
      - version
    RetryScheduledEvent:
      type: object
      properties:
        type:
          type: string
          const: retry_scheduled
        at:
          format: date-time
          type: string
        seq:
          type: integer
        step_id:
          type: string
        key:
          type: string
        attempt:
          type: integer
        delay:
          type: number
        error:
          type: string
        by:
          type: string
          description: The user whose command caused it.
      required:
      - type
      - at
      - seq
      - step_id
      - key
      - attempt
      - delay
      - error
    RevertRequest:
      type: object
      properties:
        onto:
          type:
          - string
          - 'null'
          format: uuid
          description: A version. The active one by default.
        from_checkout:
          type: boolean
          description: 'You apply it to the project''s checkout. Default: false.'
        git_branch:
          type: string
          maxLength: 1000
    ReviewFinding:
      type: object
      properties:
        path:
          type: string
        line:
          type: integer
        kind:
          type: string
          description: syntax or import
        message:
          type: string
      required:
      - kind
      - line
      - message
      - path
    ReviewRequest:
      type: object
      properties:
        model:
          type:
          - string
          - 'null'
          maxLength: 500
        budget:
          oneOf:
          - $ref: '#/components/schemas/BudgetRequest'
          - type: 'null'
        against:
          type:
          - string
          - 'null'
          format: uuid
          description: A version. The parent by default.
        base:
          type: object
          additionalProperties:
            type:
            - string
            - 'null'
          description: 'In place of `against`: each changed file as it was, in base64,
            or null if it is new.'
        focus:
          type: string
          description: What to look for.
          maxLength: 20000
        title:
          type: string
          maxLength: 2000
        conversation:
          type: string
          description: Any key. The model is told the project's earlier turns that
            have it, and no others.
          maxLength: 1100
    RewindRequest:
      type: object
      properties:
        model:
          type:
          - string
          - 'null'
          maxLength: 500
        budget:
          oneOf:
          - $ref: '#/components/schemas/BudgetRequest'
          - type: 'null'
        step:
          type: integer
          maximum: 2147483648
          minimum: 1
          format: int64
          description: The `number` of the last step to keep.
        text:
          type: string
          description: For the model.
          maxLength: 20000
        workspace:
          oneOf:
          - $ref: '#/components/schemas/WorkspaceRequest'
          - type: 'null'
          description: The old one's by default.
      required:
      - step
    Role:
      type: object
      properties:
        id:
          type: string
          format: uuid
          readOnly: true
        name:
          type: string
          maxLength: 200
        prompt:
          type: string
          maxLength: 100000
        model:
          type:
          - string
          - 'null'
          maxLength: 500
        human:
          type: boolean
        revision:
          type: integer
          description: Rises with each save. A write that sends an older one is refused.
        created_at:
          type: string
          format: date-time
          readOnly: true
      required:
      - created_at
      - id
      - name
    RoleMessages:
      properties:
        roles:
          items:
            maxLength: 200
            minLength: 1
            type: string
          maxItems: 100
          minItems: 1
          title: Roles
          type: array
      required:
      - roles
      title: RoleMessages
      type: object
    RoleRequest:
      type: object
      properties:
        name:
          type: string
          minLength: 1
          maxLength: 200
        prompt:
          type: string
          maxLength: 100000
        model:
          type:
          - string
          - 'null'
          maxLength: 500
        human:
          type: boolean
        revision:
          type: integer
          description: Rises with each save. A write that sends an older one is refused.
      required:
      - name
    RowEditRequest:
      type: object
      properties:
        dry_run:
          type: boolean
          description: 'Change nothing, and give only the `preview`. Default: false.'
        cells:
          type: object
          additionalProperties: {}
          description: 'Values to pin, by column. Null: there is none.'
        unpin:
          type: array
          items:
            type: string
            minLength: 1
          maxItems: 50
    RowsChangedEvent:
      type: object
      properties:
        type:
          type: string
          const: rows_changed
        at:
          format: date-time
          type: string
        seq:
          type: integer
        rows:
          items:
            type: integer
          type: array
        by:
          type: string
          description: The user whose command caused it.
      required:
      - type
      - at
      - seq
      - rows
    Run:
      type: object
      properties:
        id:
          type: string
          format: uuid
        kind:
          type: string
        title:
          type: string
        status:
          $ref: '#/components/schemas/RunStatus'
        pause_reason:
          type:
          - string
          - 'null'
          description: person or budget or stuck
        error:
          type:
          - string
          - 'null'
        answering:
          type: boolean
          description: A question about it is being answered, whatever its status.
        gate:
          oneOf:
          - $ref: '#/components/schemas/Gate'
          - type: 'null'
        parent_id:
          type:
          - string
          - 'null'
          format: uuid
          description: The run that started it.
        model:
          type: string
        replaced_models:
          type: object
          additionalProperties:
            type: string
        usage:
          $ref: '#/components/schemas/Usage'
        budget:
          allOf:
          - $ref: '#/components/schemas/Budget'
          readOnly: true
        last_seq:
          type: integer
        created_at:
          type: string
          format: date-time
      required:
      - answering
      - budget
      - created_at
      - error
      - gate
      - id
      - kind
      - last_seq
      - model
      - parent_id
      - pause_reason
      - replaced_models
      - status
      - title
      - usage
    RunResult:
      type: object
      properties:
        text:
          type: string
          description: Markdown, with its references.
        data:
          description: 'By kind. Of one that cites: its bare `content`, and its `citations`.'
      required:
      - data
      - text
    RunStatus:
      enum:
      - queued
      - running
      - waiting
      - paused
      - completed
      - rejected
      - cancelled
      - failed
      type: string
    RunStatusEvent:
      type: object
      properties:
        type:
          type: string
          const: status
        at:
          format: date-time
          type: string
        seq:
          type: integer
        status:
          type: string
        pause_reason:
          anyOf:
          - type: string
          - type: 'null'
        error:
          anyOf:
          - type: string
          - type: 'null'
        run_id:
          format: uuid
          type: string
        parent_id:
          anyOf:
          - format: uuid
            type: string
          - type: 'null'
        kind:
          type: string
        title:
          type: string
        by:
          type: string
          description: The user whose command caused it.
      required:
      - type
      - at
      - seq
      - status
      - pause_reason
      - error
      - run_id
      - parent_id
      - kind
      - title
      description: A frame of `/ws/runs`.
    RunnerEnum:
      enum:
      - client
      - sandbox
      type: string
    Said:
      type: object
      properties:
        text:
          type: string
        citations:
          type: array
          items:
            $ref: '#/components/schemas/Citation'
      required:
      - citations
      - text
    Schedule:
      type: object
      properties:
        id:
          type: string
          format: uuid
        cron:
          type: string
        timezone:
          type: string
        refresh:
          type:
          - string
          - 'null'
          format: uuid
        flow_id:
          type:
          - string
          - 'null'
          format: uuid
        topic:
          type:
          - string
          - 'null'
        batch_id:
          type:
          - string
          - 'null'
          format: uuid
        model:
          type:
          - string
          - 'null'
        budget:
          $ref: '#/components/schemas/Budget'
        enabled:
          type: boolean
        next_at:
          type:
          - string
          - 'null'
          format: date-time
        stopped_because:
          type:
          - string
          - 'null'
          description: Why it turned itself off.
        runs:
          type: array
          items:
            $ref: '#/components/schemas/Firing'
          readOnly: true
          description: Its last times, newest first.
        created_at:
          type: string
          format: date-time
      required:
      - batch_id
      - budget
      - created_at
      - cron
      - enabled
      - flow_id
      - id
      - model
      - next_at
      - refresh
      - runs
      - stopped_because
      - timezone
      - topic
    ScheduleChangeRequest:
      type: object
      properties:
        cron:
          type: string
          minLength: 1
          description: Five fields, such as `0 7 * * MON-FRI`.
          maxLength: 200
        timezone:
          type: string
          minLength: 1
          description: Such as Europe/Lisbon. UTC by default.
          maxLength: 100
        topic:
          type: string
          minLength: 1
          maxLength: 1000000
        model:
          type:
          - string
          - 'null'
          maxLength: 500
        budget:
          oneOf:
          - $ref: '#/components/schemas/BudgetRequest'
          - type: 'null'
          description: For each time. 100 calls by default.
        enabled:
          type: boolean
    ScheduleRanEvent:
      type: object
      properties:
        type:
          type: string
          const: schedule_ran
        at:
          format: date-time
          type: string
        seq:
          type: integer
        schedule_id:
          format: uuid
          type: string
        summary:
          type: string
        by:
          type: string
          description: The user whose command caused it.
      required:
      - type
      - at
      - seq
      - schedule_id
      - summary
    ScheduleStoppedEvent:
      type: object
      properties:
        type:
          type: string
          const: schedule_stopped
        at:
          format: date-time
          type: string
        seq:
          type: integer
        schedule_id:
          format: uuid
          type: string
        summary:
          type: string
        by:
          type: string
          description: The user whose command caused it.
      required:
      - type
      - at
      - seq
      - schedule_id
      - summary
    SelectionRequest:
      type: object
      properties:
        dry_run:
          type: boolean
          description: 'Say what would rerun, and change nothing. Default: false.'
        regenerate_report:
          type: boolean
          description: 'Default: true.'
        revision:
          type:
          - integer
          - 'null'
          minimum: 0
        session_id:
          type:
          - string
          - 'null'
          format: uuid
        batch_id:
          type:
          - string
          - 'null'
          format: uuid
          description: Of a batch with one session.
        phase_key:
          type:
          - string
          - 'null'
          minLength: 1
          maxLength: 100
        phase:
          type:
          - string
          - 'null'
          minLength: 1
          description: The same as phase_key.
          maxLength: 100
        step_id:
          type:
          - integer
          - 'null'
          maximum: 1000000
          minimum: 0
          description: Without phase_key, the range is in its goal.
        selected_range:
          allOf:
          - $ref: '#/components/schemas/RangeRequest'
          description: In Unicode code points.
        selected_text:
          type: string
          maxLength: 500000
        replacement_text:
          type: string
          maxLength: 500000
        version:
          type:
          - integer
          - 'null'
          minimum: 0
          description: Refuse the edit if the text is at another.
      required:
      - replacement_text
      - selected_range
      - selected_text
    Session:
      type: object
      properties:
        id:
          type: string
          format: uuid
        kind:
          type: string
        title:
          type: string
        status:
          $ref: '#/components/schemas/RunStatus'
        pause_reason:
          type:
          - string
          - 'null'
          description: person or budget or stuck
        error:
          type:
          - string
          - 'null'
        answering:
          type: boolean
          description: A question about it is being answered, whatever its status.
        gate:
          oneOf:
          - $ref: '#/components/schemas/Gate'
          - type: 'null'
        parent_id:
          type:
          - string
          - 'null'
          format: uuid
          description: The run that started it.
        model:
          type: string
        replaced_models:
          type: object
          additionalProperties:
            type: string
        usage:
          $ref: '#/components/schemas/Usage'
        budget:
          allOf:
          - $ref: '#/components/schemas/Budget'
          readOnly: true
        last_seq:
          type: integer
        created_at:
          type: string
          format: date-time
        flow_id:
          type:
          - string
          - 'null'
          format: uuid
        flow_name:
          type: string
        topic:
          type: string
        origin_id:
          type:
          - string
          - 'null'
          format: uuid
          description: Of a branch.
        batch_id:
          type:
          - string
          - 'null'
          format: uuid
        result:
          description: The last `data` of a message.
        next_step_order:
          type:
          - integer
          - 'null'
          readOnly: true
        current_round:
          type: integer
          readOnly: true
        executed_steps_count:
          type: integer
          readOnly: true
        answers:
          type: array
          items:
            $ref: '#/components/schemas/FollowUp'
          readOnly: true
        coverage:
          type: array
          items:
            $ref: '#/components/schemas/Coverage'
          readOnly: true
          description: Each source, and how much was read.
      required:
      - answering
      - answers
      - batch_id
      - budget
      - coverage
      - created_at
      - current_round
      - error
      - executed_steps_count
      - flow_id
      - flow_name
      - gate
      - id
      - kind
      - last_seq
      - model
      - next_step_order
      - origin_id
      - parent_id
      - pause_reason
      - replaced_models
      - result
      - status
      - title
      - topic
      - usage
    SessionExport:
      type: object
      properties:
        id:
          type: string
          format: uuid
        kind:
          type: string
        title:
          type: string
        status:
          $ref: '#/components/schemas/RunStatus'
        pause_reason:
          type:
          - string
          - 'null'
          description: person or budget or stuck
        error:
          type:
          - string
          - 'null'
        answering:
          type: boolean
          description: A question about it is being answered, whatever its status.
        gate:
          oneOf:
          - $ref: '#/components/schemas/Gate'
          - type: 'null'
        parent_id:
          type:
          - string
          - 'null'
          format: uuid
          description: The run that started it.
        model:
          type: string
        replaced_models:
          type: object
          additionalProperties:
            type: string
        usage:
          $ref: '#/components/schemas/Usage'
        budget:
          allOf:
          - $ref: '#/components/schemas/Budget'
          readOnly: true
        last_seq:
          type: integer
        created_at:
          type: string
          format: date-time
        flow_id:
          type:
          - string
          - 'null'
          format: uuid
        flow_name:
          type: string
        topic:
          type: string
        origin_id:
          type:
          - string
          - 'null'
          format: uuid
          description: Of a branch.
        batch_id:
          type:
          - string
          - 'null'
          format: uuid
        result:
          description: The last `data` of a message.
        next_step_order:
          type:
          - integer
          - 'null'
          readOnly: true
        current_round:
          type: integer
          readOnly: true
        executed_steps_count:
          type: integer
          readOnly: true
        answers:
          type: array
          items:
            $ref: '#/components/schemas/FollowUp'
          readOnly: true
        coverage:
          type: array
          items:
            $ref: '#/components/schemas/Coverage'
          readOnly: true
          description: Each source, and how much was read.
        flow:
          type: object
          additionalProperties: {}
          readOnly: true
        messages:
          type: array
          items:
            $ref: '#/components/schemas/Message'
        tool_calls:
          type: array
          items:
            $ref: '#/components/schemas/ToolCall'
          readOnly: true
        steering:
          type: array
          items:
            $ref: '#/components/schemas/ExportedRemark'
          readOnly: true
          description: What people said to the session while it played.
      required:
      - answering
      - answers
      - batch_id
      - budget
      - coverage
      - created_at
      - current_round
      - error
      - executed_steps_count
      - flow
      - flow_id
      - flow_name
      - gate
      - id
      - kind
      - last_seq
      - messages
      - model
      - next_step_order
      - origin_id
      - parent_id
      - pause_reason
      - replaced_models
      - result
      - status
      - steering
      - title
      - tool_calls
      - topic
      - usage
    Share:
      type: object
      properties:
        role:
          $ref: '#/components/schemas/ShareRoleName'
        prompts:
          type: boolean
          description: 'Of a run or a project: also show exact prompts, and the memory
            that a run drew on. Default: false.'
        id:
          type: string
          format: uuid
          description: The share's own.
        kind:
          $ref: '#/components/schemas/ShareKind'
        target_id:
          type: string
          format: uuid
          description: Of what is shared.
        owner:
          type: string
        user:
          type:
          - string
          - 'null'
        group:
          type:
          - string
          - 'null'
        reveals:
          type: string
          readOnly: true
        created_at:
          type: string
          format: date-time
      required:
      - created_at
      - id
      - kind
      - owner
      - reveals
      - role
      - target_id
    ShareKind:
      enum:
      - run
      - project
      - batch
      - flow
      type: string
    ShareRoleName:
      enum:
      - view
      - decide
      - edit
      type: string
    ShareRoleRequest:
      type: object
      properties:
        role:
          $ref: '#/components/schemas/ShareRoleName'
        prompts:
          type: boolean
          description: 'Of a run or a project: also show exact prompts, and the memory
            that a run drew on. Default: false.'
      required:
      - role
    Skipped:
      type: object
      properties:
        path:
          type: string
          description: A folder ends with a slash.
        reason:
          type: string
      required:
      - path
      - reason
    Source:
      type: object
      properties:
        id:
          type: string
          format: uuid
          readOnly: true
        batch_id:
          type: string
          format: uuid
        title:
          type: string
          readOnly: true
        format:
          type: string
          readOnly: true
        url:
          type:
          - string
          - 'null'
        characters:
          type: integer
          readOnly: true
        pages:
          type:
          - integer
          - 'null'
          readOnly: true
        encoding:
          type:
          - string
          - 'null'
          readOnly: true
          description: How a text file's bytes were read.
        warnings:
          type: array
          items:
            type: string
          readOnly: true
          description: What could not be read.
        filename:
          type:
          - string
          - 'null'
          readOnly: true
          description: Of the original, if there is one to download.
        sha256:
          type:
          - string
          - 'null'
          readOnly: true
          description: Of the original's bytes.
        author_name:
          type:
          - string
          - 'null'
        replaces:
          type:
          - string
          - 'null'
          format: uuid
          description: The version before this one.
        replaced_at:
          type:
          - string
          - 'null'
          format: date-time
          readOnly: true
          description: Since then it serves only its citations.
        created_at:
          type: string
          format: date-time
          readOnly: true
      required:
      - batch_id
      - characters
      - created_at
      - encoding
      - filename
      - format
      - id
      - pages
      - replaced_at
      - replaces
      - sha256
      - title
      - url
      - warnings
    SourceName:
      type: object
      properties:
        id:
          type: string
          format: uuid
        title:
          type: string
      required:
      - id
      - title
    SourceRequest:
      type: object
      properties:
        batch_id:
          type: string
          format: uuid
        url:
          type:
          - string
          - 'null'
          minLength: 1
        author_name:
          type:
          - string
          - 'null'
          minLength: 1
        replaces:
          type:
          - string
          - 'null'
          format: uuid
          description: The version before this one.
      required:
      - batch_id
      - replaces
      - url
    SourceText:
      type: object
      properties:
        id:
          type: string
          format: uuid
          readOnly: true
        batch_id:
          type: string
          format: uuid
        title:
          type: string
          readOnly: true
        format:
          type: string
          readOnly: true
        url:
          type:
          - string
          - 'null'
        characters:
          type: integer
          readOnly: true
        pages:
          type:
          - integer
          - 'null'
          readOnly: true
        encoding:
          type:
          - string
          - 'null'
          readOnly: true
          description: How a text file's bytes were read.
        warnings:
          type: array
          items:
            type: string
          readOnly: true
          description: What could not be read.
        filename:
          type:
          - string
          - 'null'
          readOnly: true
          description: Of the original, if there is one to download.
        sha256:
          type:
          - string
          - 'null'
          readOnly: true
          description: Of the original's bytes.
        author_name:
          type:
          - string
          - 'null'
        replaces:
          type:
          - string
          - 'null'
          format: uuid
          description: The version before this one.
        replaced_at:
          type:
          - string
          - 'null'
          format: date-time
          readOnly: true
          description: Since then it serves only its citations.
        created_at:
          type: string
          format: date-time
          readOnly: true
        page_starts:
          type: array
          items:
            type: integer
          description: The offset of each page.
        text:
          type: string
          readOnly: true
      required:
      - batch_id
      - characters
      - created_at
      - encoding
      - filename
      - format
      - id
      - page_starts
      - pages
      - replaced_at
      - replaces
      - sha256
      - text
      - title
      - url
      - warnings
    StageEnum:
      enum:
      - proposing
      - proposed
      - approved
      - rejected
      type: string
    StatusEvent:
      type: object
      properties:
        type:
          type: string
          const: status
        at:
          format: date-time
          type: string
        seq:
          type: integer
        status:
          type: string
        pause_reason:
          anyOf:
          - type: string
          - type: 'null'
        error:
          anyOf:
          - type: string
          - type: 'null'
        by:
          type: string
          description: The user whose command caused it.
      required:
      - type
      - at
      - seq
      - status
      - pause_reason
      - error
    StepColumn:
      type: object
      properties:
        name:
          type: string
        ask:
          type: string
          description: A question about one source.
        type:
          oneOf:
          - $ref: '#/components/schemas/ColumnType'
          - $ref: '#/components/schemas/NullEnum'
        choices:
          type:
          - array
          - 'null'
          items:
            type: string
          maxItems: 100
      required:
      - ask
      - name
    StepColumnRequest:
      type: object
      properties:
        name:
          type: string
          minLength: 1
        ask:
          type: string
          minLength: 1
          description: A question about one source.
        type:
          oneOf:
          - $ref: '#/components/schemas/ColumnType'
          - $ref: '#/components/schemas/NullEnum'
        choices:
          type:
          - array
          - 'null'
          items:
            type: string
            minLength: 1
          maxItems: 100
      required:
      - ask
      - name
    StepCompletedEvent:
      type: object
      properties:
        type:
          type: string
          const: step_completed
        at:
          format: date-time
          type: string
        seq:
          type: integer
        log_id:
          format: uuid
          type: string
        kind:
          type: string
        step_id:
          type: string
        key:
          type: string
        title:
          type: string
        output:
          type: string
        cut:
          type: boolean
        loop_iteration:
          anyOf:
          - type: integer
          - type: 'null'
        result_type:
          anyOf:
          - type: string
          - type: 'null'
        labels:
          additionalProperties: true
          type: object
        by:
          type: string
          description: The user whose command caused it.
      required:
      - type
      - at
      - seq
      - log_id
      - kind
      - step_id
      - key
      - title
      - output
      - cut
      - loop_iteration
      - result_type
      - labels
    StepFailedEvent:
      type: object
      properties:
        type:
          type: string
          const: step_failed
        at:
          format: date-time
          type: string
        seq:
          type: integer
        step_id:
          type: string
        key:
          type: string
        error:
          type: string
        by:
          type: string
          description: The user whose command caused it.
      required:
      - type
      - at
      - seq
      - step_id
      - key
      - error
    StepLog:
      type: object
      properties:
        id:
          type: string
          format: uuid
          readOnly: true
        number:
          type: integer
          readOnly: true
        step_id:
          type: string
          readOnly: true
        key:
          type: string
          readOnly: true
        title:
          type: string
          readOnly: true
        outcome:
          allOf:
          - $ref: '#/components/schemas/OutcomeEnum'
          readOnly: true
        model:
          type:
          - string
          - 'null'
        output:
          type: string
          readOnly: true
        cut:
          type: boolean
          readOnly: true
          description: The model stopped at the output limit.
        omitted:
          type: array
          items:
            type: string
        input_tokens:
          type: integer
          readOnly: true
        output_tokens:
          type: integer
          readOnly: true
        usage_estimated:
          type: boolean
          readOnly: true
        cost:
          type:
          - number
          - 'null'
          format: double
          readOnly: true
        duration_ms:
          type: integer
          readOnly: true
        error:
          type:
          - string
          - 'null'
        kind:
          type: string
          description: message, tool_request, tool_call, check, search, steer, note,
            compaction, reply
        data:
          readOnly: true
          description: What the step gave that is not text.
        cached_tokens:
          type: integer
          readOnly: true
          description: The input that a provider's cache held.
        loop_iteration:
          type:
          - integer
          - 'null'
          readOnly: true
        result_type:
          type:
          - string
          - 'null'
        labels:
          type: object
          additionalProperties: {}
        created_at:
          type: string
          format: date-time
          readOnly: true
      required:
      - cached_tokens
      - cost
      - created_at
      - cut
      - data
      - duration_ms
      - error
      - id
      - input_tokens
      - key
      - kind
      - labels
      - loop_iteration
      - model
      - number
      - omitted
      - outcome
      - output
      - output_tokens
      - result_type
      - step_id
      - title
      - usage_estimated
    StepLogDetail:
      type: object
      properties:
        id:
          type: string
          format: uuid
          readOnly: true
        number:
          type: integer
          readOnly: true
        step_id:
          type: string
          readOnly: true
        key:
          type: string
          readOnly: true
        title:
          type: string
          readOnly: true
        outcome:
          allOf:
          - $ref: '#/components/schemas/OutcomeEnum'
          readOnly: true
        model:
          type:
          - string
          - 'null'
        output:
          type: string
          readOnly: true
        cut:
          type: boolean
          readOnly: true
          description: The model stopped at the output limit.
        omitted:
          type: array
          items:
            type: string
        input_tokens:
          type: integer
          readOnly: true
        output_tokens:
          type: integer
          readOnly: true
        usage_estimated:
          type: boolean
          readOnly: true
        cost:
          type:
          - number
          - 'null'
          format: double
          readOnly: true
        duration_ms:
          type: integer
          readOnly: true
        error:
          type:
          - string
          - 'null'
        kind:
          type: string
          description: message, tool_request, tool_call, check, search, steer, note,
            compaction, reply
        data:
          readOnly: true
          description: What the step gave that is not text.
        cached_tokens:
          type: integer
          readOnly: true
          description: The input that a provider's cache held.
        loop_iteration:
          type:
          - integer
          - 'null'
          readOnly: true
        result_type:
          type:
          - string
          - 'null'
        labels:
          type: object
          additionalProperties: {}
        created_at:
          type: string
          format: date-time
          readOnly: true
        reasoning:
          type: string
          readOnly: true
        prompt:
          type: array
          items:
            $ref: '#/components/schemas/PromptMessage'
          readOnly: true
        prompt_hidden:
          type: boolean
          readOnly: true
          description: Your share lacks `prompts`, so `prompt`, `reasoning` and `omitted`
            are empty.
      required:
      - cached_tokens
      - cost
      - created_at
      - cut
      - data
      - duration_ms
      - error
      - id
      - input_tokens
      - key
      - kind
      - labels
      - loop_iteration
      - model
      - number
      - omitted
      - outcome
      - output
      - output_tokens
      - prompt
      - prompt_hidden
      - reasoning
      - result_type
      - step_id
      - title
      - usage_estimated
    StepRerunCompletedEvent:
      type: object
      properties:
        type:
          type: string
          const: step_rerun_completed
        at:
          format: date-time
          type: string
        seq:
          type: integer
        step_id:
          type: integer
        version:
          type: integer
        changed:
          type: boolean
        by:
          type: string
          description: The user whose command caused it.
      required:
      - type
      - at
      - seq
      - step_id
      - version
      - changed
    StepRerunFailedEvent:
      type: object
      properties:
        type:
          type: string
          const: step_rerun_failed
        at:
          format: date-time
          type: string
        seq:
          type: integer
        step_id:
          type: integer
        error:
          type: string
        by:
          type: string
          description: The user whose command caused it.
      required:
      - type
      - at
      - seq
      - step_id
      - error
    StepRerunStartedEvent:
      type: object
      properties:
        type:
          type: string
          const: step_rerun_started
        at:
          format: date-time
          type: string
        seq:
          type: integer
        step_id:
          type: integer
        by:
          type: string
          description: The user whose command caused it.
      required:
      - type
      - at
      - seq
      - step_id
    StepStaleEvent:
      type: object
      properties:
        type:
          type: string
          const: step_stale
        at:
          format: date-time
          type: string
        seq:
          type: integer
        step_id:
          type: integer
        pinned:
          type: boolean
        by:
          type: string
          description: The user whose command caused it.
      required:
      - type
      - at
      - seq
      - step_id
      - pinned
    StepStartedEvent:
      type: object
      properties:
        type:
          type: string
          const: step_started
        at:
          format: date-time
          type: string
        step_id:
          type: string
        key:
          type: string
        title:
          type: string
        labels:
          additionalProperties: true
          type: object
      required:
      - type
      - at
      - step_id
      - key
      - title
      - labels
    StepSupersededEvent:
      type: object
      properties:
        type:
          type: string
          const: step_superseded
        at:
          format: date-time
          type: string
        seq:
          type: integer
        step_id:
          type: string
        key:
          type: string
        by:
          type: string
          description: The user whose command caused it.
      required:
      - type
      - at
      - seq
      - step_id
      - key
    StepUnchangedEvent:
      type: object
      properties:
        type:
          type: string
          const: step_unchanged
        at:
          format: date-time
          type: string
        seq:
          type: integer
        step_id:
          type: integer
        by:
          type: string
          description: The user whose command caused it.
      required:
      - type
      - at
      - seq
      - step_id
    StoredEvent:
      description: An event in a run's history.
      oneOf:
      - $ref: '#/components/schemas/CheckpointEvent'
      - $ref: '#/components/schemas/CheckpointAdjustedEvent'
      - $ref: '#/components/schemas/CheckpointApprovedEvent'
      - $ref: '#/components/schemas/CheckpointRejectedEvent'
      - $ref: '#/components/schemas/ChildChangedEvent'
      - $ref: '#/components/schemas/ChildStartedEvent'
      - $ref: '#/components/schemas/ContextSelectedEvent'
      - $ref: '#/components/schemas/EditsRejectedEvent'
      - $ref: '#/components/schemas/FinalPlanEvent'
      - $ref: '#/components/schemas/GateDecidedEvent'
      - $ref: '#/components/schemas/GateOpenedEvent'
      - $ref: '#/components/schemas/GateWithdrawnEvent'
      - $ref: '#/components/schemas/IntentDetectedEvent'
      - $ref: '#/components/schemas/IterationCompletedEvent'
      - $ref: '#/components/schemas/IterationStartedEvent'
      - $ref: '#/components/schemas/LessonLearnedEvent'
      - $ref: '#/components/schemas/LoopBreakEvent'
      - $ref: '#/components/schemas/LoopContinueEvent'
      - $ref: '#/components/schemas/PlanReadyEvent'
      - $ref: '#/components/schemas/ProposalEvent'
      - $ref: '#/components/schemas/QuestionAnsweredEvent'
      - $ref: '#/components/schemas/QuestionAskedEvent'
      - $ref: '#/components/schemas/RefineRequestedEvent'
      - $ref: '#/components/schemas/RenamedEvent'
      - $ref: '#/components/schemas/ReportReadyEvent'
      - $ref: '#/components/schemas/ResearchEditedEvent'
      - $ref: '#/components/schemas/ResearchRefreshedEvent'
      - $ref: '#/components/schemas/RetryScheduledEvent'
      - $ref: '#/components/schemas/RowsChangedEvent'
      - $ref: '#/components/schemas/ScheduleRanEvent'
      - $ref: '#/components/schemas/ScheduleStoppedEvent'
      - $ref: '#/components/schemas/StatusEvent'
      - $ref: '#/components/schemas/StepCompletedEvent'
      - $ref: '#/components/schemas/StepFailedEvent'
      - $ref: '#/components/schemas/StepRerunCompletedEvent'
      - $ref: '#/components/schemas/StepRerunFailedEvent'
      - $ref: '#/components/schemas/StepRerunStartedEvent'
      - $ref: '#/components/schemas/StepStaleEvent'
      - $ref: '#/components/schemas/StepSupersededEvent'
      - $ref: '#/components/schemas/StepUnchangedEvent'
      - $ref: '#/components/schemas/SuggestionAskedEvent'
      - $ref: '#/components/schemas/SuggestionReadyEvent'
      - $ref: '#/components/schemas/TableChangedEvent'
      - $ref: '#/components/schemas/TaskChangedEvent'
      - $ref: '#/components/schemas/TermsChangedEvent'
      - $ref: '#/components/schemas/VersionCreatedEvent'
      - $ref: '#/components/schemas/WarningEvent'
      discriminator:
        propertyName: type
        mapping:
          checkpoint: '#/components/schemas/CheckpointEvent'
          checkpoint_adjusted: '#/components/schemas/CheckpointAdjustedEvent'
          checkpoint_approved: '#/components/schemas/CheckpointApprovedEvent'
          checkpoint_rejected: '#/components/schemas/CheckpointRejectedEvent'
          child_changed: '#/components/schemas/ChildChangedEvent'
          child_started: '#/components/schemas/ChildStartedEvent'
          context_selected: '#/components/schemas/ContextSelectedEvent'
          edits_rejected: '#/components/schemas/EditsRejectedEvent'
          final_plan: '#/components/schemas/FinalPlanEvent'
          gate_decided: '#/components/schemas/GateDecidedEvent'
          gate_opened: '#/components/schemas/GateOpenedEvent'
          gate_withdrawn: '#/components/schemas/GateWithdrawnEvent'
          intent_detected: '#/components/schemas/IntentDetectedEvent'
          iteration_completed: '#/components/schemas/IterationCompletedEvent'
          iteration_started: '#/components/schemas/IterationStartedEvent'
          lesson_learned: '#/components/schemas/LessonLearnedEvent'
          loop_break: '#/components/schemas/LoopBreakEvent'
          loop_continue: '#/components/schemas/LoopContinueEvent'
          plan_ready: '#/components/schemas/PlanReadyEvent'
          proposal: '#/components/schemas/ProposalEvent'
          question_answered: '#/components/schemas/QuestionAnsweredEvent'
          question_asked: '#/components/schemas/QuestionAskedEvent'
          refine_requested: '#/components/schemas/RefineRequestedEvent'
          renamed: '#/components/schemas/RenamedEvent'
          report_ready: '#/components/schemas/ReportReadyEvent'
          research_edited: '#/components/schemas/ResearchEditedEvent'
          research_refreshed: '#/components/schemas/ResearchRefreshedEvent'
          retry_scheduled: '#/components/schemas/RetryScheduledEvent'
          rows_changed: '#/components/schemas/RowsChangedEvent'
          schedule_ran: '#/components/schemas/ScheduleRanEvent'
          schedule_stopped: '#/components/schemas/ScheduleStoppedEvent'
          status: '#/components/schemas/StatusEvent'
          step_completed: '#/components/schemas/StepCompletedEvent'
          step_failed: '#/components/schemas/StepFailedEvent'
          step_rerun_completed: '#/components/schemas/StepRerunCompletedEvent'
          step_rerun_failed: '#/components/schemas/StepRerunFailedEvent'
          step_rerun_started: '#/components/schemas/StepRerunStartedEvent'
          step_stale: '#/components/schemas/StepStaleEvent'
          step_superseded: '#/components/schemas/StepSupersededEvent'
          step_unchanged: '#/components/schemas/StepUnchangedEvent'
          suggestion_asked: '#/components/schemas/SuggestionAskedEvent'
          suggestion_ready: '#/components/schemas/SuggestionReadyEvent'
          table_changed: '#/components/schemas/TableChangedEvent'
          task_changed: '#/components/schemas/TaskChangedEvent'
          terms_changed: '#/components/schemas/TermsChangedEvent'
          version_created: '#/components/schemas/VersionCreatedEvent'
          warning: '#/components/schemas/WarningEvent'
    Suggestion:
      type: object
      properties:
        id:
          type: string
          format: uuid
          description: Of its own run, which can be cancelled, retried or resumed.
        status:
          $ref: '#/components/schemas/RerunStatus'
        pause_reason:
          type:
          - string
          - 'null'
          description: Why one that is `queued` does not go on.
        error:
          type:
          - string
          - 'null'
        author_name:
          type:
          - string
          - 'null'
        claims:
          type: array
          items:
            $ref: '#/components/schemas/Claim'
        session_id:
          type: string
          format: uuid
        instruction:
          type: string
        phase_key:
          type: string
        selected_range:
          $ref: '#/components/schemas/Range'
        selected_text:
          type: string
        replacement_text:
          type:
          - string
          - 'null'
          description: Null until it is written.
        revision:
          type: integer
        version:
          type:
          - integer
          - 'null'
          description: Of findings or the report.
      required:
      - author_name
      - claims
      - error
      - id
      - instruction
      - pause_reason
      - phase_key
      - replacement_text
      - revision
      - selected_range
      - selected_text
      - session_id
      - status
      - version
    SuggestionAskedEvent:
      type: object
      properties:
        type:
          type: string
          const: suggestion_asked
        at:
          format: date-time
          type: string
        seq:
          type: integer
        suggestion_id:
          format: uuid
          type: string
        by:
          type: string
          description: The user whose command caused it.
      required:
      - type
      - at
      - seq
      - suggestion_id
    SuggestionReadyEvent:
      type: object
      properties:
        type:
          type: string
          const: suggestion_ready
        at:
          format: date-time
          type: string
        seq:
          type: integer
        suggestion_id:
          format: uuid
          type: string
        by:
          type: string
          description: The user whose command caused it.
      required:
      - type
      - at
      - seq
      - suggestion_id
    SyncRequest:
      type: object
      properties:
        archive:
          type: string
          format: binary
          description: A zip of the files that differ from this version's. It may
            be empty.
        remove:
          type: array
          items:
            type: string
          description: A JSON list of this version's files that the checkout lacks.
        exact:
          type: boolean
          description: 'Leave what is `lacking` out, until the next sync. Default:
            false.'
        untracked:
          type: array
          items:
            type: string
          description: A JSON list of the files that git does not track. No model
            is shown their text unasked.
      required:
      - archive
    Synced:
      type: object
      properties:
        generation:
          allOf:
          - $ref: '#/components/schemas/Generation'
          description: A new version, or the same one if no file differs.
        lacking:
          type: array
          items:
            $ref: '#/components/schemas/MadeElsewhere'
          description: Changes that it keeps, and the checkout does not have.
        overruled:
          type: array
          items:
            $ref: '#/components/schemas/MadeElsewhere'
          description: Changes to lines that the checkout changed too.
      required:
      - generation
      - lacking
      - overruled
    Table:
      type: object
      properties:
        id:
          type: string
          format: uuid
        kind:
          type: string
        title:
          type: string
        status:
          $ref: '#/components/schemas/RunStatus'
        pause_reason:
          type:
          - string
          - 'null'
          description: person or budget or stuck
        error:
          type:
          - string
          - 'null'
        answering:
          type: boolean
          description: A question about it is being answered, whatever its status.
        gate:
          oneOf:
          - $ref: '#/components/schemas/Gate'
          - type: 'null'
        parent_id:
          type:
          - string
          - 'null'
          format: uuid
          description: The run that started it.
        model:
          type: string
        replaced_models:
          type: object
          additionalProperties:
            type: string
        usage:
          $ref: '#/components/schemas/Usage'
        budget:
          allOf:
          - $ref: '#/components/schemas/Budget'
          readOnly: true
        last_seq:
          type: integer
        created_at:
          type: string
          format: date-time
        name:
          type: string
        batch_id:
          type:
          - string
          - 'null'
          format: uuid
        revision:
          type: integer
        pilot:
          type:
          - integer
          - 'null'
          description: Null once it is approved.
        inputs:
          type: array
          items:
            type: string
          description: Given fields.
        columns:
          type: array
          items:
            $ref: '#/components/schemas/Column'
          readOnly: true
        progress:
          allOf:
          - $ref: '#/components/schemas/TableProgress'
          readOnly: true
      required:
      - answering
      - batch_id
      - budget
      - columns
      - created_at
      - error
      - gate
      - id
      - inputs
      - kind
      - last_seq
      - model
      - name
      - parent_id
      - pause_reason
      - pilot
      - progress
      - replaced_models
      - revision
      - status
      - title
      - usage
    TableCell:
      type: object
      properties:
        status:
          $ref: '#/components/schemas/TableCellStatus'
        value: {}
        citations:
          type: array
          items:
            $ref: '#/components/schemas/Citation'
        pinned:
          type: boolean
        author_name:
          type:
          - string
          - 'null'
          description: Who pinned it.
        error:
          type:
          - string
          - 'null'
        cost:
          type:
          - number
          - 'null'
          format: double
          description: Its share of its calls, or its session's, in dollars.
        duration_ms:
          type:
          - integer
          - 'null'
        log_id:
          type:
          - string
          - 'null'
          format: uuid
          description: The step that wrote it.
        session_id:
          type:
          - string
          - 'null'
          format: uuid
      required:
      - author_name
      - citations
      - cost
      - duration_ms
      - error
      - log_id
      - pinned
      - session_id
      - status
      - value
    TableCellStatus:
      enum:
      - pending
      - found
      - absent
      - stale
      - failed
      type: string
    TableChangedEvent:
      type: object
      properties:
        type:
          type: string
          const: table_changed
        at:
          format: date-time
          type: string
        seq:
          type: integer
        revision:
          type: integer
        by:
          type: string
          description: The user whose command caused it.
      required:
      - type
      - at
      - seq
      - revision
    TableEditRequest:
      type: object
      properties:
        dry_run:
          type: boolean
          description: 'Change nothing, and give only the `preview`. Default: false.'
    TableExport:
      type: object
      properties:
        id:
          type: string
          format: uuid
        name:
          type: string
        inputs:
          type: array
          items:
            type: string
        columns:
          type: array
          items:
            $ref: '#/components/schemas/Column'
        rows:
          type: array
          items:
            $ref: '#/components/schemas/TableRow'
      required:
      - columns
      - id
      - inputs
      - name
      - rows
    TablePreview:
      type: object
      description: What it takes to fill the table after the edit.
      properties:
        rows:
          type: integer
        cells:
          type: integer
        calls:
          type: integer
          description: A flow's count once one of its sessions has ended.
        sessions:
          type: integer
        estimated_tokens:
          type: integer
        estimated_cost:
          type:
          - number
          - 'null'
          format: double
          description: Dollars, or null if any part has no price.
        added:
          type: integer
          description: Rows.
        replaced:
          type: integer
        removed:
          type: integer
        pins_lost:
          type: integer
          description: People's values in the columns that go.
      required:
      - added
      - calls
      - cells
      - estimated_cost
      - estimated_tokens
      - pins_lost
      - removed
      - replaced
      - rows
      - sessions
    TableProgress:
      type: object
      properties:
        rows:
          type: integer
        rows_left:
          type: integer
          description: Those with a cell still to be asked for.
        cells:
          $ref: '#/components/schemas/CellCounts'
        columns:
          type: object
          additionalProperties:
            $ref: '#/components/schemas/CellCounts'
      required:
      - cells
      - columns
      - rows
      - rows_left
    TableRow:
      type: object
      properties:
        id:
          type: integer
        title:
          type: string
        source_id:
          type:
          - string
          - 'null'
          format: uuid
        cells:
          type: object
          additionalProperties:
            $ref: '#/components/schemas/TableCell'
          description: 'By name: the inputs, and the columns.'
      required:
      - cells
      - id
      - source_id
      - title
    TableRows:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/TableRow'
        next:
          type:
          - string
          - 'null'
        count:
          type: integer
          description: Of all the rows that match.
      required:
      - count
      - next
      - results
    Task:
      type: object
      properties:
        number:
          type: integer
        title:
          type: string
        done_when:
          type: string
        owner:
          type: string
        due:
          type: string
        depends_on:
          type: array
          items:
            type: integer
        status:
          $ref: '#/components/schemas/TaskStatus'
        in_plan:
          type: boolean
          description: False if a later version left it out after someone touched
            it.
        run_id:
          type:
          - string
          - 'null'
          format: uuid
          description: The last run that was started for it.
        run_status:
          type:
          - string
          - 'null'
      required:
      - depends_on
      - done_when
      - due
      - in_plan
      - number
      - owner
      - run_id
      - status
      - title
    TaskChangeRequest:
      type: object
      properties:
        owner:
          type: string
          description: A name or a role.
          maxLength: 200
        due:
          type: string
          description: A date, or “week 2”.
          maxLength: 200
        status:
          $ref: '#/components/schemas/TaskStatus'
    TaskChangedEvent:
      type: object
      properties:
        type:
          type: string
          const: task_changed
        at:
          format: date-time
          type: string
        seq:
          type: integer
        number:
          type: integer
        status:
          type: string
        owner:
          type: string
        due:
          type: string
        child_id:
          anyOf:
          - format: uuid
            type: string
          - type: 'null'
        changed_by:
          type: string
        by:
          type: string
          description: The user whose command caused it.
      required:
      - type
      - at
      - seq
      - number
      - status
      - owner
      - due
      - child_id
      - changed_by
    TaskStartRequest:
      type: object
      properties:
        project_id:
          type:
          - string
          - 'null'
          format: uuid
          description: To change its active version.
        batch_id:
          type:
          - string
          - 'null'
          format: uuid
          description: To research, or for the change.
    TaskStatus:
      enum:
      - todo
      - doing
      - done
      type: string
    TermsChangedEvent:
      type: object
      properties:
        type:
          type: string
          const: terms_changed
        at:
          format: date-time
          type: string
        seq:
          type: integer
        model:
          type: string
        replaced_models:
          additionalProperties:
            type: string
          type: object
        budget:
          additionalProperties:
            anyOf:
            - type: number
            - type: 'null'
          type: object
        pausing:
          type: boolean
        by:
          type: string
          description: The user whose command caused it.
      required:
      - type
      - at
      - seq
      - model
      - replaced_models
      - budget
      - pausing
    TitleRequest:
      type: object
      properties:
        title:
          type: string
          minLength: 1
          maxLength: 200
      required:
      - title
    TokenEvent:
      type: object
      properties:
        type:
          type: string
          const: token
        at:
          format: date-time
          type: string
        step_id:
          type: string
        key:
          type: string
        text:
          type: string
      required:
      - type
      - at
      - step_id
      - key
      - text
    Tool:
      type: object
      properties:
        name:
          type: string
          description: What a role's `tools` calls it.
        server:
          type:
          - string
          - 'null'
        description:
          type: string
        parameters:
          type: object
          additionalProperties: {}
          description: A JSON Schema.
        read_only:
          type: boolean
          description: Any other waits for approval.
      required:
      - description
      - name
      - parameters
      - read_only
      - server
    ToolCall:
      type: object
      properties:
        id:
          type: string
          format: uuid
          description: Also the id of its step log.
        turn:
          type: integer
          description: Which message it led up to, counted from 1.
        speaker:
          type: string
        server:
          type:
          - string
          - 'null'
        tool:
          type: string
        arguments:
          type: object
          additionalProperties: {}
        status:
          type: string
          description: done, failed, not_run, rejected, unknown, happened, did_not_happen
        result:
          type: string
          description: What the model was told.
        child_id:
          type:
          - string
          - 'null'
          format: uuid
          description: The run that it started.
        created_at:
          type: string
          format: date-time
      required:
      - arguments
      - child_id
      - created_at
      - id
      - result
      - server
      - speaker
      - status
      - tool
      - turn
    ToolList:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Tool'
        next:
          type:
          - string
          - 'null'
          description: 'Always null: there is one page.'
        servers:
          type: array
          items:
            $ref: '#/components/schemas/ToolServer'
      required:
      - next
      - results
      - servers
    ToolServer:
      type: object
      properties:
        name:
          type: string
        problem:
          type:
          - string
          - 'null'
          description: Why its tools are not listed.
        left_out:
          type: array
          items:
            type: string
          description: Each tool that cannot be used, and why.
      required:
      - left_out
      - name
      - problem
    Try:
      type: object
      properties:
        at:
          type: string
          format: date-time
        status_code:
          type:
          - integer
          - 'null'
        error:
          type:
          - string
          - 'null'
        duration_ms:
          type: integer
      required:
      - at
      - duration_ms
      - error
      - status_code
    Usage:
      type: object
      properties:
        calls:
          type: integer
        input_tokens:
          type: integer
        output_tokens:
          type: integer
        cached_tokens:
          type: integer
          description: The part of the input that a provider's cache held.
        cost:
          type:
          - number
          - 'null'
          format: double
          description: Dollars, or null if a call had no price.
        estimated:
          type: boolean
          description: Some token counts are estimates.
      required:
      - cached_tokens
      - calls
      - cost
      - estimated
      - input_tokens
      - output_tokens
    UseEnum:
      enum:
      - whole
      - shortened
      - left_out
      type: string
    VersionCreatedEvent:
      type: object
      properties:
        type:
          type: string
          const: version_created
        at:
          format: date-time
          type: string
        seq:
          type: integer
        project_id:
          format: uuid
          type: string
        version:
          type: integer
        file_count:
          type: integer
        merge:
          type: string
        active:
          type: boolean
        by:
          type: string
          description: The user whose command caused it.
      required:
      - type
      - at
      - seq
      - project_id
      - version
      - file_count
      - merge
      - active
    WarningEvent:
      type: object
      properties:
        type:
          type: string
          const: warning
        at:
          format: date-time
          type: string
        seq:
          type: integer
        message:
          type: string
        by:
          type: string
          description: The user whose command caused it.
      required:
      - type
      - at
      - seq
      - message
    Webhook:
      type: object
      properties:
        id:
          type: string
          format: uuid
          readOnly: true
        url:
          type: string
          maxLength: 2000
        events:
          type: array
          items:
            type: string
          description: Types of stored events, or one status, such as `status.failed`.
          maxItems: 200
        format:
          $ref: '#/components/schemas/FormatEnum'
        enabled:
          type: boolean
          description: A receiver that answers 410 turns it off.
        created_at:
          type: string
          format: date-time
          readOnly: true
      required:
      - created_at
      - events
      - id
      - url
    WebhookRequest:
      type: object
      properties:
        url:
          type: string
          minLength: 1
          maxLength: 2000
        events:
          type: array
          items:
            type: string
            minLength: 1
          description: Types of stored events, or one status, such as `status.failed`.
          maxItems: 200
        format:
          $ref: '#/components/schemas/FormatEnum'
        enabled:
          type: boolean
          description: A receiver that answers 410 turns it off.
      required:
      - events
      - url
    WorkspaceRequest:
      type: object
      properties:
        folder:
          type: string
          description: Where the person stands, from the root.
          maxLength: 1000
        shell:
          type: boolean
          description: 'The model may run commands. Default: true.'
        format:
          type:
          - string
          - 'null'
          description: A command that formats the files whose paths follow it.
          maxLength: 2000
  securitySchemes:
    cookieAuth:
      type: apiKey
      in: cookie
      name: sessionid
    token:
      type: http
      scheme: bearer
      description: From `loopwright token USERNAME`.
  responses:
    BadInput:
      description: The request is not valid. `fields` names each field at fault.
      content:
        application/json:
          schema:
            $ref: '#/components/schemas/Error'
    NotAuthenticated:
      description: The token is missing, wrong or revoked.
      content:
        application/json:
          schema:
            $ref: '#/components/schemas/Error'
    Forbidden:
      description: Your share or groups do not allow this, or a request with the cookie
        lacks its CSRF token.
      content:
        application/json:
          schema:
            $ref: '#/components/schemas/Error'
    NotFound:
      description: An id names something that does not exist, or is another user's.
      content:
        application/json:
          schema:
            $ref: '#/components/schemas/Error'
    Conflict:
      description: The state does not allow this, the revision is stale, or the Idempotency-Key
        is in use.
      content:
        application/json:
          schema:
            $ref: '#/components/schemas/Error'
    TooLarge:
      description: The request is past a limit.
      content:
        application/json:
          schema:
            $ref: '#/components/schemas/Error'
    UnsupportedMediaType:
      description: This route does not take that Content-Type.
      content:
        application/json:
          schema:
            $ref: '#/components/schemas/Error'
    Unavailable:
      description: The database is not answering, or the server is busy with your
        earlier requests.
      content:
        application/json:
          schema:
            $ref: '#/components/schemas/Error'
    DiskFull:
      description: The server's disk is full, and nothing was saved.
      content:
        application/json:
          schema:
            $ref: '#/components/schemas/Error'
tags:
- name: runs
- name: knowledge
- name: flows
- name: planning
- name: projects
- name: research
- name: tables
