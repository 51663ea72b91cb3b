# Made from the code by "npm run generate".
read:
  - apiGroups:
      - ""
    resources:
      - nodes
      - namespaces
      - pods
      - events
      - persistentvolumes
      - persistentvolumeclaims
      - resourcequotas
      - services
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - storage.k8s.io
    resources:
      - volumeattachments
      - storageclasses
      - csidrivers
      - csinodes
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - apps
    resources:
      - deployments
      - replicasets
      - statefulsets
      - daemonsets
      - controllerrevisions
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - batch
    resources:
      - jobs
      - cronjobs
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - policy
    resources:
      - poddisruptionbudgets
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - apiregistration.k8s.io
    resources:
      - apiservices
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - coordination.k8s.io
    resources:
      - leases
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - networking.k8s.io
    resources:
      - ingresses
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - admissionregistration.k8s.io
    resources:
      - mutatingwebhookconfigurations
      - validatingwebhookconfigurations
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - certificates.k8s.io
    resources:
      - certificatesigningrequests
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - apiextensions.k8s.io
    resources:
      - customresourcedefinitions
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - snapshot.storage.k8s.io
    resources:
      - volumesnapshots
      - volumesnapshotcontents
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - resource.k8s.io
    resources:
      - resourceslices
      - resourceclaims
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - machine.openshift.io
    resources:
      - machines
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - machineconfiguration.openshift.io
    resources:
      - machineconfigpools
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - route.openshift.io
    resources:
      - routes
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - config.openshift.io
    resources:
      - clusteroperators
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - cluster.x-k8s.io
    resources:
      - machines
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - metal3.io
    resources:
      - baremetalhosts
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - karpenter.sh
    resources:
      - nodeclaims
      - nodepools
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - karpenter.k8s.aws
    resources:
      - ec2nodeclasses
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - karpenter.azure.com
    resources:
      - aksnodeclasses
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - longhorn.io
    resources:
      - volumes
      - replicas
      - nodes
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - ceph.rook.io
    resources:
      - cephclusters
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - velero.io
    resources:
      - podvolumerestores
      - datadownloads
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - kubevirt.io
    resources:
      - virtualmachineinstances
      - virtualmachines
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - argoproj.io
    resources:
      - applicationsets
      - rollouts
      - applications
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - source.toolkit.fluxcd.io
    resources:
      - gitrepositories
      - ocirepositories
      - helmrepositories
      - helmcharts
      - buckets
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - kustomize.toolkit.fluxcd.io
    resources:
      - kustomizations
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - helm.toolkit.fluxcd.io
    resources:
      - helmreleases
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - gateway.networking.k8s.io
    resources:
      - gateways
      - gatewayclasses
      - httproutes
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - postgresql.cnpg.io
    resources:
      - clusters
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - external-secrets.io
    resources:
      - secretstores
      - clustersecretstores
      - externalsecrets
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - cert-manager.io
    resources:
      - issuers
      - clusterissuers
      - certificaterequests
      - certificates
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - acme.cert-manager.io
    resources:
      - orders
      - challenges
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - core.strimzi.io
    resources:
      - strimzipodsets
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - kafka.strimzi.io
    resources:
      - kafkas
      - kafkaconnects
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - kibana.k8s.elastic.co
    resources:
      - kibanas
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - elasticsearch.k8s.elastic.co
    resources:
      - elasticsearches
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - serving.knative.dev
    resources:
      - services
      - configurations
    verbs:
      - get
      - list
      - watch
readIn:
  kube-node-lease:
    - apiGroups:
        - coordination.k8s.io
      resources:
        - leases
      verbs:
        - get
        - list
        - watch
  kube-system:
    - apiGroups:
        - coordination.k8s.io
      resources:
        - leases
      verbs:
        - get
        - list
        - watch
anyFix:
  - apiGroups:
      - ""
    resources:
      - events
    verbs:
      - create
identities:
  - apiGroups:
      - authorization.k8s.io
    resources:
      - subjectaccessreviews
    verbs:
      - create
wildcard:
  - fence-node
  - power-on-node
  - unfence-node
  - move-pod
  - cordon-node
  - uncordon-node
  - drain-node
  - delete-attachment
  - remove-finalizer
  - retain-volume
  - expand-claim
  - rebind-volume
  - delete-finished-pods
  - force-delete-pod
  - replace-pod
  - roll-back
  - stop-old-revision
  - restart-workload
  - evict-pod
  - delete-job
  - retry
  - resume-sync
fixes:
  fence-node:
    - rule:
        apiGroups:
          - ""
        resources:
          - nodes
        verbs:
          - patch
      fields:
        - - spec
          - taints
          - key=node.kubernetes.io/out-of-service
      namespaced: false
  power-on-node: []
  reboot-node: []
  unfence-node:
    - rule:
        apiGroups:
          - ""
        resources:
          - nodes
        verbs:
          - patch
      fields:
        - - spec
          - taints
          - key=node.kubernetes.io/out-of-service
      namespaced: false
  move-pod:
    - rule:
        apiGroups:
          - ""
        resources:
          - nodes
        verbs:
          - patch
      fields:
        - - spec
          - unschedulable
      namespaced: false
    - rule:
        apiGroups:
          - ""
        resources:
          - pods
        verbs:
          - delete
      namespaced: true
  cordon-node:
    - rule:
        apiGroups:
          - ""
        resources:
          - nodes
        verbs:
          - patch
      fields:
        - - spec
          - unschedulable
      namespaced: false
  uncordon-node:
    - rule:
        apiGroups:
          - ""
        resources:
          - nodes
        verbs:
          - patch
      fields:
        - - spec
          - unschedulable
      namespaced: false
  drain-node:
    - rule:
        apiGroups:
          - ""
        resources:
          - nodes
        verbs:
          - patch
      fields:
        - - spec
          - unschedulable
      namespaced: false
    - rule:
        apiGroups:
          - ""
        resources:
          - pods/eviction
        verbs:
          - create
      namespaced: true
  delete-attachment:
    - rule:
        apiGroups:
          - storage.k8s.io
        resources:
          - volumeattachments
        verbs:
          - delete
      namespaced: false
  remove-finalizer:
    - rule:
        apiGroups:
          - ""
        resources:
          - nodes
        verbs:
          - patch
      fields:
        - - metadata
          - finalizers
      namespaced: false
    - rule:
        apiGroups:
          - ""
        resources:
          - pods
        verbs:
          - patch
      fields:
        - - metadata
          - finalizers
      namespaced: true
    - rule:
        apiGroups:
          - storage.k8s.io
        resources:
          - volumeattachments
        verbs:
          - patch
      fields:
        - - metadata
          - finalizers
      namespaced: false
  retain-volume:
    - rule:
        apiGroups:
          - ""
        resources:
          - persistentvolumes
        verbs:
          - patch
      fields:
        - - spec
          - persistentVolumeReclaimPolicy
      namespaced: false
      forNamespaces: true
    - rule:
        apiGroups:
          - argoproj.io
        resources:
          - applications
        verbs:
          - patch
      fields:
        - - spec
          - syncPolicy
          - automated
          - enabled
        - - spec
          - syncPolicy
          - automated
          - selfHeal
        - - metadata
          - annotations
          - stuckbot/before-pause
      namespaced: true
    - rule:
        apiGroups:
          - kustomize.toolkit.fluxcd.io
        resources:
          - kustomizations
        verbs:
          - patch
      fields:
        - - spec
          - suspend
        - - metadata
          - annotations
          - stuckbot/before-pause
      namespaced: true
    - rule:
        apiGroups:
          - helm.toolkit.fluxcd.io
        resources:
          - helmreleases
        verbs:
          - patch
      fields:
        - - spec
          - suspend
        - - metadata
          - annotations
          - stuckbot/before-pause
      namespaced: true
  expand-claim:
    - rule:
        apiGroups:
          - ""
        resources:
          - persistentvolumeclaims
        verbs:
          - patch
      fields:
        - - spec
          - resources
          - requests
          - storage
      namespaced: true
    - rule:
        apiGroups:
          - argoproj.io
        resources:
          - applications
        verbs:
          - patch
      fields:
        - - spec
          - syncPolicy
          - automated
          - enabled
        - - spec
          - syncPolicy
          - automated
          - selfHeal
        - - metadata
          - annotations
          - stuckbot/before-pause
      namespaced: true
    - rule:
        apiGroups:
          - kustomize.toolkit.fluxcd.io
        resources:
          - kustomizations
        verbs:
          - patch
      fields:
        - - spec
          - suspend
        - - metadata
          - annotations
          - stuckbot/before-pause
      namespaced: true
    - rule:
        apiGroups:
          - helm.toolkit.fluxcd.io
        resources:
          - helmreleases
        verbs:
          - patch
      fields:
        - - spec
          - suspend
        - - metadata
          - annotations
          - stuckbot/before-pause
      namespaced: true
  rebind-volume:
    - rule:
        apiGroups:
          - ""
        resources:
          - persistentvolumes
        verbs:
          - patch
      fields:
        - - spec
          - claimRef
          - uid
        - - spec
          - claimRef
          - resourceVersion
      namespaced: false
      forNamespaces: true
    - rule:
        apiGroups:
          - ""
        resources:
          - pods
        verbs:
          - delete
      namespaced: true
  delete-finished-pods:
    - rule:
        apiGroups:
          - ""
        resources:
          - pods
        verbs:
          - delete
      namespaced: true
  force-delete-pod:
    - rule:
        apiGroups:
          - ""
        resources:
          - pods
        verbs:
          - delete
      namespaced: true
  replace-pod:
    - rule:
        apiGroups:
          - ""
        resources:
          - pods
        verbs:
          - delete
      namespaced: true
  roll-back:
    - rule:
        apiGroups:
          - apps
        resources:
          - deployments
        verbs:
          - patch
      fields:
        - - spec
          - template
        - - metadata
          - annotations
      namespaced: true
    - rule:
        apiGroups:
          - apps
        resources:
          - statefulsets
          - daemonsets
        verbs:
          - patch
      fields:
        - - spec
          - template
      namespaced: true
    - rule:
        apiGroups:
          - ""
        resources:
          - pods
        verbs:
          - delete
      namespaced: true
    - rule:
        apiGroups:
          - argoproj.io
        resources:
          - applications
        verbs:
          - patch
      fields:
        - - spec
          - syncPolicy
          - automated
          - enabled
        - - spec
          - syncPolicy
          - automated
          - selfHeal
        - - metadata
          - annotations
          - stuckbot/before-pause
      namespaced: true
    - rule:
        apiGroups:
          - kustomize.toolkit.fluxcd.io
        resources:
          - kustomizations
        verbs:
          - patch
      fields:
        - - spec
          - suspend
        - - metadata
          - annotations
          - stuckbot/before-pause
      namespaced: true
    - rule:
        apiGroups:
          - helm.toolkit.fluxcd.io
        resources:
          - helmreleases
        verbs:
          - patch
      fields:
        - - spec
          - suspend
        - - metadata
          - annotations
          - stuckbot/before-pause
      namespaced: true
  stop-old-revision:
    - rule:
        apiGroups:
          - apps
        resources:
          - replicasets
        verbs:
          - patch
      fields:
        - - spec
          - replicas
      namespaced: true
  restart-workload:
    - rule:
        apiGroups:
          - apps
        resources:
          - deployments
          - statefulsets
          - daemonsets
        verbs:
          - patch
      fields:
        - - spec
          - template
          - metadata
          - annotations
          - kubectl.kubernetes.io/restartedAt
      namespaced: true
  evict-pod:
    - rule:
        apiGroups:
          - ""
        resources:
          - pods/eviction
        verbs:
          - create
      namespaced: true
  override-budget:
    - rule:
        apiGroups:
          - ""
        resources:
          - pods
        verbs:
          - delete
      namespaced: true
  delete-job:
    - rule:
        apiGroups:
          - batch
        resources:
          - jobs
        verbs:
          - delete
      namespaced: true
  retry:
    - rule:
        apiGroups:
          - karpenter.k8s.aws
        resources:
          - ec2nodeclasses
        verbs:
          - patch
      fields:
        - - metadata
          - annotations
          - stuckbot/retried-at
        - - metadata
          - annotations
          - stuckbot/retries
      namespaced: false
    - rule:
        apiGroups:
          - apps
        resources:
          - daemonsets
        verbs:
          - patch
      fields:
        - - metadata
          - annotations
          - stuckbot/retried-at
        - - metadata
          - annotations
          - stuckbot/retries
        - - metadata
          - annotations
          - weave.works/kured-node-lock
      namespaced: true
    - rule:
        apiGroups:
          - storage.k8s.io
        resources:
          - volumeattachments
        verbs:
          - patch
      fields:
        - - metadata
          - annotations
          - stuckbot/retried-at
        - - metadata
          - annotations
          - stuckbot/retries
      namespaced: false
    - rule:
        apiGroups:
          - ""
        resources:
          - persistentvolumeclaims
        verbs:
          - patch
      fields:
        - - metadata
          - annotations
          - stuckbot/retried-at
        - - metadata
          - annotations
          - stuckbot/retries
      namespaced: true
    - rule:
        apiGroups:
          - argoproj.io
        resources:
          - applications
        verbs:
          - patch
      fields:
        - - metadata
          - annotations
          - stuckbot/retried-at
        - - metadata
          - annotations
          - stuckbot/retries
        - - status
          - operationState
          - phase
        - - operation
          - initiatedBy
        - - operation
          - sync
          - syncOptions
      namespaced: true
    - rule:
        apiGroups:
          - helm.toolkit.fluxcd.io
        resources:
          - helmreleases
        verbs:
          - patch
      fields:
        - - metadata
          - annotations
          - stuckbot/retried-at
        - - metadata
          - annotations
          - stuckbot/retries
        - - metadata
          - annotations
          - reconcile.fluxcd.io/requestedAt
        - - metadata
          - annotations
          - reconcile.fluxcd.io/resetAt
      namespaced: true
    - rule:
        apiGroups:
          - external-secrets.io
        resources:
          - externalsecrets
        verbs:
          - patch
      fields:
        - - metadata
          - annotations
          - stuckbot/retried-at
        - - metadata
          - annotations
          - stuckbot/retries
        - - metadata
          - annotations
          - force-sync
      namespaced: true
  rebuild-replica:
    - rule:
        apiGroups:
          - ""
        resources:
          - persistentvolumes
        verbs:
          - patch
      fields:
        - - spec
          - persistentVolumeReclaimPolicy
      namespaced: false
      forNamespaces: true
    - rule:
        apiGroups:
          - ""
        resources:
          - persistentvolumeclaims
        verbs:
          - delete
      namespaced: true
    - rule:
        apiGroups:
          - ""
        resources:
          - pods
        verbs:
          - delete
      namespaced: true
    - rule:
        apiGroups:
          - argoproj.io
        resources:
          - applications
        verbs:
          - patch
      fields:
        - - spec
          - syncPolicy
          - automated
          - enabled
        - - spec
          - syncPolicy
          - automated
          - selfHeal
        - - metadata
          - annotations
          - stuckbot/before-pause
      namespaced: true
    - rule:
        apiGroups:
          - kustomize.toolkit.fluxcd.io
        resources:
          - kustomizations
        verbs:
          - patch
      fields:
        - - spec
          - suspend
        - - metadata
          - annotations
          - stuckbot/before-pause
      namespaced: true
    - rule:
        apiGroups:
          - helm.toolkit.fluxcd.io
        resources:
          - helmreleases
        verbs:
          - patch
      fields:
        - - spec
          - suspend
        - - metadata
          - annotations
          - stuckbot/before-pause
      namespaced: true
  bypass-webhook:
    - rule:
        apiGroups:
          - admissionregistration.k8s.io
        resources:
          - mutatingwebhookconfigurations
          - validatingwebhookconfigurations
        verbs:
          - patch
      fields:
        - - webhooks
          - "*"
          - failurePolicy
        - - metadata
          - annotations
          - stuckbot/bypassed
      namespaced: false
    - rule:
        apiGroups:
          - argoproj.io
        resources:
          - applications
        verbs:
          - patch
      fields:
        - - spec
          - syncPolicy
          - automated
          - enabled
        - - spec
          - syncPolicy
          - automated
          - selfHeal
        - - metadata
          - annotations
          - stuckbot/before-pause
      namespaced: true
    - rule:
        apiGroups:
          - kustomize.toolkit.fluxcd.io
        resources:
          - kustomizations
        verbs:
          - patch
      fields:
        - - spec
          - suspend
        - - metadata
          - annotations
          - stuckbot/before-pause
      namespaced: true
    - rule:
        apiGroups:
          - helm.toolkit.fluxcd.io
        resources:
          - helmreleases
        verbs:
          - patch
      fields:
        - - spec
          - suspend
        - - metadata
          - annotations
          - stuckbot/before-pause
      namespaced: true
  restore-webhook:
    - rule:
        apiGroups:
          - admissionregistration.k8s.io
        resources:
          - mutatingwebhookconfigurations
          - validatingwebhookconfigurations
        verbs:
          - patch
      fields:
        - - webhooks
          - "*"
          - failurePolicy
        - - metadata
          - annotations
          - stuckbot/bypassed
      namespaced: false
  resume-sync:
    - rule:
        apiGroups:
          - argoproj.io
        resources:
          - applications
        verbs:
          - patch
      fields:
        - - spec
          - syncPolicy
          - automated
          - enabled
        - - spec
          - syncPolicy
          - automated
          - selfHeal
        - - metadata
          - annotations
          - stuckbot/before-pause
      namespaced: true
    - rule:
        apiGroups:
          - kustomize.toolkit.fluxcd.io
        resources:
          - kustomizations
        verbs:
          - patch
      fields:
        - - spec
          - suspend
        - - metadata
          - annotations
          - stuckbot/before-pause
      namespaced: true
    - rule:
        apiGroups:
          - helm.toolkit.fluxcd.io
        resources:
          - helmreleases
        verbs:
          - patch
      fields:
        - - spec
          - suspend
        - - metadata
          - annotations
          - stuckbot/before-pause
      namespaced: true
customFix:
  counter: stuckbot/custom-fixes
  builtInGroup: ^[^.]*$|^(admissionregistration|api\w+|auth\w+|certificates|coordination|discovery|events|\w+\.apiserver|(\w+\.)?metrics|networking|node|rbac\.authorization|resource|scheduling|(snapshot\.)?storage\w*)\.k8s\.io$
  builtIn:
    - pods
    - nodes
    - persistentvolumeclaims
    - deployments.apps
    - statefulsets.apps
    - daemonsets.apps
    - jobs.batch
    - cronjobs.batch
  refusedResource: ^secrets\.|^[a-z]*(roles?|rolebindings|serviceaccounts|webhookconfigurations)\.|\.(rbac|iam|authorization|oauth|security|admission[a-z]*|kyverno|gatekeeper|kubewarden)\.|\.user\.openshift\.io$
  refusedAnnotation: ^(stuckbot|([^/]*\.)?(iam\.[^/]+|eks\.amazonaws\.com|azure\.workload\.identity|vault\.hashicorp\.com|security\.[^/]+|cni\.[^/]+|pv\.kubernetes\.io))/|^cnpg\.io/(podPatch|validation)$|/(delete-pod-and-pvc|last-applied-configuration)$
setByServer:
  - - metadata
    - generation
  - - metadata
    - managedFields
  - - metadata
    - annotations
    - deprecated.daemonset.template.generation
