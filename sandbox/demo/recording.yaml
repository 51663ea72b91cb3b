# Made by scripts/record-demo.mjs.
apiVersion: v1
kind: NodeList
items:
  - metadata:
      name: metal-1
      uid: cc8b3842-39c5-4a58-a105-2a79836ccf54
      resourceVersion: "333"
      creationTimestamp: 2027-01-01T08:57:30Z
      labels:
        kubernetes.io/hostname: metal-1
      annotations:
        machine.openshift.io/machine: openshift-machine-api/rack-a-metal-1
        node.alpha.kubernetes.io/ttl: "0"
        volumes.kubernetes.io/controller-managed-attach-detach: "true"
      finalizers:
        - metal3.io/capbm
    spec:
      providerID: baremetalhost:///openshift-machine-api/blade-1/32c76cff-817c-4f82-b7f0-77b23331c42d
    status:
      capacity:
        cpu: "16"
        memory: 64Gi
        pods: "110"
      allocatable:
        cpu: "16"
        memory: 64Gi
        pods: "110"
      conditions:
        - type: MemoryPressure
          status: "False"
          lastHeartbeatTime: 2027-01-01T08:57:30Z
          lastTransitionTime: 2027-01-01T08:57:30Z
          reason: KubeletHasSufficientMemory
        - type: DiskPressure
          status: "False"
          lastHeartbeatTime: 2027-01-01T08:57:30Z
          lastTransitionTime: 2027-01-01T08:57:30Z
          reason: KubeletHasNoDiskPressure
        - type: PIDPressure
          status: "False"
          lastHeartbeatTime: 2027-01-01T08:57:30Z
          lastTransitionTime: 2027-01-01T08:57:30Z
          reason: KubeletHasSufficientPID
        - type: Ready
          status: "True"
          lastHeartbeatTime: 2027-01-01T08:57:30Z
          lastTransitionTime: 2027-01-01T08:57:30Z
          reason: KubeletReady
          message: kubelet is posting ready status
      daemonEndpoints:
        kubeletEndpoint:
          Port: 0
      nodeInfo:
        machineID: ""
        systemUUID: ""
        bootID: 2843274f-de02-4301-8a8c-2c9ed56a6b54
        kernelVersion: ""
        osImage: ""
        containerRuntimeVersion: ""
        kubeletVersion: v1.33.6
        kubeProxyVersion: ""
        operatingSystem: ""
        architecture: ""
  - metadata:
      name: metal-2
      uid: 66ca463d-8689-49f7-a587-2423759bc899
      resourceVersion: "334"
      creationTimestamp: 2027-01-01T08:57:30Z
      labels:
        kubernetes.io/hostname: metal-2
      annotations:
        machine.openshift.io/machine: openshift-machine-api/rack-a-metal-2
        node.alpha.kubernetes.io/ttl: "0"
        volumes.kubernetes.io/controller-managed-attach-detach: "true"
      finalizers:
        - metal3.io/capbm
    spec:
      providerID: baremetalhost:///openshift-machine-api/blade-2/cffa919e-8760-4564-adfb-26e42522dcba
    status:
      capacity:
        cpu: "16"
        memory: 64Gi
        pods: "110"
      allocatable:
        cpu: "16"
        memory: 64Gi
        pods: "110"
      conditions:
        - type: MemoryPressure
          status: "False"
          lastHeartbeatTime: 2027-01-01T08:57:30Z
          lastTransitionTime: 2027-01-01T08:57:30Z
          reason: KubeletHasSufficientMemory
        - type: DiskPressure
          status: "False"
          lastHeartbeatTime: 2027-01-01T08:57:30Z
          lastTransitionTime: 2027-01-01T08:57:30Z
          reason: KubeletHasNoDiskPressure
        - type: PIDPressure
          status: "False"
          lastHeartbeatTime: 2027-01-01T08:57:30Z
          lastTransitionTime: 2027-01-01T08:57:30Z
          reason: KubeletHasSufficientPID
        - type: Ready
          status: "True"
          lastHeartbeatTime: 2027-01-01T08:57:30Z
          lastTransitionTime: 2027-01-01T08:57:30Z
          reason: KubeletReady
          message: kubelet is posting ready status
      daemonEndpoints:
        kubeletEndpoint:
          Port: 0
      nodeInfo:
        machineID: ""
        systemUUID: ""
        bootID: b7732c42-244f-45ad-a49d-0ff67992be2f
        kernelVersion: ""
        osImage: ""
        containerRuntimeVersion: ""
        kubeletVersion: v1.33.6
        kubeProxyVersion: ""
        operatingSystem: ""
        architecture: ""
  - metadata:
      name: metal-3
      uid: 55c82ec9-b8e2-4a2d-b389-ded80eae6370
      resourceVersion: "393"
      creationTimestamp: 2027-01-01T08:57:30Z
      deletionTimestamp: 2027-01-01T08:57:30Z
      deletionGracePeriodSeconds: 0
      labels:
        kubernetes.io/hostname: metal-3
      annotations:
        machine.openshift.io/machine: openshift-machine-api/rack-a-metal-3
        node.alpha.kubernetes.io/ttl: "0"
        volumes.kubernetes.io/controller-managed-attach-detach: "true"
      finalizers:
        - metal3.io/capbm
    spec:
      providerID: baremetalhost:///openshift-machine-api/blade-3/cb31541e-888a-4ffe-a95e-62c2bde2cd33
      taints:
        - key: node.kubernetes.io/unreachable
          effect: NoSchedule
          timeAdded: 2027-01-01T08:57:43Z
        - key: node.kubernetes.io/unreachable
          effect: NoExecute
          timeAdded: 2027-01-01T08:57:43Z
    status:
      capacity:
        cpu: "16"
        memory: 64Gi
        pods: "110"
      allocatable:
        cpu: "16"
        memory: 64Gi
        pods: "110"
      conditions:
        - type: MemoryPressure
          status: Unknown
          lastHeartbeatTime: 2027-01-01T08:57:30Z
          lastTransitionTime: 2027-01-01T08:57:43Z
          reason: NodeStatusUnknown
          message: Kubelet stopped posting node status.
        - type: DiskPressure
          status: Unknown
          lastHeartbeatTime: 2027-01-01T08:57:30Z
          lastTransitionTime: 2027-01-01T08:57:43Z
          reason: NodeStatusUnknown
          message: Kubelet stopped posting node status.
        - type: PIDPressure
          status: Unknown
          lastHeartbeatTime: 2027-01-01T08:57:30Z
          lastTransitionTime: 2027-01-01T08:57:43Z
          reason: NodeStatusUnknown
          message: Kubelet stopped posting node status.
        - type: Ready
          status: Unknown
          lastHeartbeatTime: 2027-01-01T08:57:30Z
          lastTransitionTime: 2027-01-01T08:57:43Z
          reason: NodeStatusUnknown
          message: Kubelet stopped posting node status.
      daemonEndpoints:
        kubeletEndpoint:
          Port: 0
      nodeInfo:
        machineID: ""
        systemUUID: ""
        bootID: 53d21e1a-f2d1-4d79-957a-af58107a043a
        kernelVersion: ""
        osImage: ""
        containerRuntimeVersion: ""
        kubeletVersion: v1.33.6
        kubeProxyVersion: ""
        operatingSystem: ""
        architecture: ""
  - metadata:
      name: worker-1
      uid: 24944a40-dff3-475e-b584-9dacc7c862aa
      resourceVersion: "248"
      creationTimestamp: 2027-01-01T08:57:28Z
      labels:
        kubernetes.io/hostname: worker-1
        pool: worker
      annotations:
        node.alpha.kubernetes.io/ttl: "0"
        volumes.kubernetes.io/controller-managed-attach-detach: "true"
    spec:
      providerID: aws:///eu-west-1a/i-013029f9e83d15b3d
    status:
      capacity:
        cpu: "16"
        memory: 64Gi
        pods: "110"
      allocatable:
        cpu: "16"
        memory: 64Gi
        pods: "110"
      conditions:
        - type: MemoryPressure
          status: "False"
          lastHeartbeatTime: 2027-01-01T08:57:28Z
          lastTransitionTime: 2027-01-01T08:57:28Z
          reason: KubeletHasSufficientMemory
        - type: DiskPressure
          status: "False"
          lastHeartbeatTime: 2027-01-01T08:57:28Z
          lastTransitionTime: 2027-01-01T08:57:28Z
          reason: KubeletHasNoDiskPressure
        - type: PIDPressure
          status: "False"
          lastHeartbeatTime: 2027-01-01T08:57:28Z
          lastTransitionTime: 2027-01-01T08:57:28Z
          reason: KubeletHasSufficientPID
        - type: Ready
          status: "True"
          lastHeartbeatTime: 2027-01-01T08:57:28Z
          lastTransitionTime: 2027-01-01T08:57:28Z
          reason: KubeletReady
          message: kubelet is posting ready status
      daemonEndpoints:
        kubeletEndpoint:
          Port: 0
      nodeInfo:
        machineID: ""
        systemUUID: ""
        bootID: 9a301987-7488-49c0-a3de-56f98b09e87c
        kernelVersion: ""
        osImage: ""
        containerRuntimeVersion: ""
        kubeletVersion: v1.33.6
        kubeProxyVersion: ""
        operatingSystem: ""
        architecture: ""
  - metadata:
      name: worker-2
      uid: 7adc54dc-300b-4684-8624-ca6e4408d0c6
      resourceVersion: "403"
      creationTimestamp: 2027-01-01T08:57:28Z
      labels:
        kubernetes.io/hostname: worker-2
        pool: worker
      annotations:
        node.alpha.kubernetes.io/ttl: "0"
        volumes.kubernetes.io/controller-managed-attach-detach: "true"
    spec:
      providerID: aws:///eu-west-1a/i-01ce9fa3f65c172f1
      taints:
        - key: node.kubernetes.io/unreachable
          effect: NoSchedule
          timeAdded: 2027-01-01T08:57:44Z
        - key: node.kubernetes.io/unreachable
          effect: NoExecute
          timeAdded: 2027-01-01T08:57:44Z
    status:
      capacity:
        cpu: "16"
        memory: 64Gi
        pods: "110"
      allocatable:
        cpu: "16"
        memory: 64Gi
        pods: "110"
      conditions:
        - type: MemoryPressure
          status: Unknown
          lastHeartbeatTime: 2027-01-01T08:57:28Z
          lastTransitionTime: 2027-01-01T08:57:44Z
          reason: NodeStatusUnknown
          message: Kubelet stopped posting node status.
        - type: DiskPressure
          status: Unknown
          lastHeartbeatTime: 2027-01-01T08:57:28Z
          lastTransitionTime: 2027-01-01T08:57:44Z
          reason: NodeStatusUnknown
          message: Kubelet stopped posting node status.
        - type: PIDPressure
          status: Unknown
          lastHeartbeatTime: 2027-01-01T08:57:28Z
          lastTransitionTime: 2027-01-01T08:57:44Z
          reason: NodeStatusUnknown
          message: Kubelet stopped posting node status.
        - type: Ready
          status: Unknown
          lastHeartbeatTime: 2027-01-01T08:57:28Z
          lastTransitionTime: 2027-01-01T08:57:44Z
          reason: NodeStatusUnknown
          message: Kubelet stopped posting node status.
      daemonEndpoints:
        kubeletEndpoint:
          Port: 0
      nodeInfo:
        machineID: ""
        systemUUID: ""
        bootID: 5b35589c-cc74-4e5b-bbce-6dd6a2a44f18
        kernelVersion: ""
        osImage: ""
        containerRuntimeVersion: ""
        kubeletVersion: v1.34.3
        kubeProxyVersion: ""
        operatingSystem: ""
        architecture: ""
      volumesInUse:
        - kubernetes.io/csi/ebs.csi.aws.com^vol-0fa1428a848c4a739
      volumesAttached:
        - name: kubernetes.io/csi/ebs.csi.aws.com^vol-0fa1428a848c4a739
          devicePath: ""
  - metadata:
      name: worker-3
      uid: e430773c-6c22-4b5a-85d4-c2aa93b313ee
      resourceVersion: "243"
      creationTimestamp: 2027-01-01T08:57:28Z
      labels:
        kubernetes.io/hostname: worker-3
        pool: worker
      annotations:
        node.alpha.kubernetes.io/ttl: "0"
        volumes.kubernetes.io/controller-managed-attach-detach: "true"
    spec:
      providerID: aws:///eu-west-1a/i-01a093e229c85a7d0
    status:
      capacity:
        cpu: "16"
        memory: 64Gi
        pods: "110"
      allocatable:
        cpu: "16"
        memory: 64Gi
        pods: "110"
      conditions:
        - type: MemoryPressure
          status: "False"
          lastHeartbeatTime: 2027-01-01T08:57:28Z
          lastTransitionTime: 2027-01-01T08:57:28Z
          reason: KubeletHasSufficientMemory
        - type: DiskPressure
          status: "False"
          lastHeartbeatTime: 2027-01-01T08:57:28Z
          lastTransitionTime: 2027-01-01T08:57:28Z
          reason: KubeletHasNoDiskPressure
        - type: PIDPressure
          status: "False"
          lastHeartbeatTime: 2027-01-01T08:57:28Z
          lastTransitionTime: 2027-01-01T08:57:28Z
          reason: KubeletHasSufficientPID
        - type: Ready
          status: "True"
          lastHeartbeatTime: 2027-01-01T08:57:28Z
          lastTransitionTime: 2027-01-01T08:57:28Z
          reason: KubeletReady
          message: kubelet is posting ready status
      daemonEndpoints:
        kubeletEndpoint:
          Port: 0
      nodeInfo:
        machineID: ""
        systemUUID: ""
        bootID: 4acb61b3-d3d6-4e1e-af2e-326e2c9a5471
        kernelVersion: ""
        osImage: ""
        containerRuntimeVersion: ""
        kubeletVersion: v1.33.6
        kubeProxyVersion: ""
        operatingSystem: ""
        architecture: ""
---
apiVersion: coordination.k8s.io/v1
kind: LeaseList
items:
  - metadata:
      name: metal-1
      namespace: kube-node-lease
      uid: a9992b29-cfc3-4021-a05f-91f294557ab7
      resourceVersion: "443"
      creationTimestamp: 2027-01-01T08:57:30Z
      ownerReferences:
        - apiVersion: v1
          kind: Node
          name: metal-1
          uid: cc8b3842-39c5-4a58-a105-2a79836ccf54
    spec:
      holderIdentity: metal-1
      leaseDurationSeconds: 12
      renewTime: 2027-01-01T08:57:55.415000Z
  - metadata:
      name: metal-2
      namespace: kube-node-lease
      uid: a9663f37-c471-433f-a2a6-498a5e3d7413
      resourceVersion: "442"
      creationTimestamp: 2027-01-01T08:57:30Z
      ownerReferences:
        - apiVersion: v1
          kind: Node
          name: metal-2
          uid: 66ca463d-8689-49f7-a587-2423759bc899
    spec:
      holderIdentity: metal-2
      leaseDurationSeconds: 12
      renewTime: 2027-01-01T08:57:55.415000Z
  - metadata:
      name: metal-3
      namespace: kube-node-lease
      uid: 38154061-a6f7-454f-b85f-3b1ddecf8576
      resourceVersion: "326"
      creationTimestamp: 2027-01-01T08:57:30Z
      ownerReferences:
        - apiVersion: v1
          kind: Node
          name: metal-3
          uid: 55c82ec9-b8e2-4a2d-b389-ded80eae6370
    spec:
      holderIdentity: metal-3
      leaseDurationSeconds: 12
      renewTime: 2027-01-01T08:57:30.456000Z
  - metadata:
      name: worker-1
      namespace: kube-node-lease
      uid: bfd04dfc-e614-49cf-9de7-f999278ee6fc
      resourceVersion: "444"
      creationTimestamp: 2027-01-01T08:57:28Z
      ownerReferences:
        - apiVersion: v1
          kind: Node
          name: worker-1
          uid: 24944a40-dff3-475e-b584-9dacc7c862aa
    spec:
      holderIdentity: worker-1
      leaseDurationSeconds: 12
      renewTime: 2027-01-01T08:57:55.415000Z
  - metadata:
      name: worker-2
      namespace: kube-node-lease
      uid: d1ce7be2-041c-43c9-b067-40f42492eb91
      resourceVersion: "350"
      creationTimestamp: 2027-01-01T08:57:28Z
      ownerReferences:
        - apiVersion: v1
          kind: Node
          name: worker-2
          uid: 7adc54dc-300b-4684-8624-ca6e4408d0c6
    spec:
      holderIdentity: worker-2
      leaseDurationSeconds: 12
      renewTime: 2027-01-01T08:57:31.168000Z
  - metadata:
      name: worker-3
      namespace: kube-node-lease
      uid: 38209e4b-15ec-4e87-b5ba-3fd4620fcc4b
      resourceVersion: "441"
      creationTimestamp: 2027-01-01T08:57:28Z
      ownerReferences:
        - apiVersion: v1
          kind: Node
          name: worker-3
          uid: e430773c-6c22-4b5a-85d4-c2aa93b313ee
    spec:
      holderIdentity: worker-3
      leaseDurationSeconds: 12
      renewTime: 2027-01-01T08:57:55.415000Z
---
apiVersion: v1
kind: NamespaceList
items:
  - metadata:
      name: default
      uid: af74a288-3564-4ffd-80ba-6ccb403c2b44
      resourceVersion: "7"
      creationTimestamp: 2027-01-01T08:57:25Z
      labels:
        kubernetes.io/metadata.name: default
    spec:
      finalizers:
        - kubernetes
    status:
      phase: Active
  - metadata:
      name: kube-node-lease
      uid: c6367661-c40e-48bf-8a1b-f71ce520aaa0
      resourceVersion: "9"
      creationTimestamp: 2027-01-01T08:57:25Z
      labels:
        kubernetes.io/metadata.name: kube-node-lease
    spec:
      finalizers:
        - kubernetes
    status:
      phase: Active
  - metadata:
      name: kube-public
      uid: 92e4dc7b-8c62-4c20-8b37-2b1a2a8665b8
      resourceVersion: "6"
      creationTimestamp: 2027-01-01T08:57:25Z
      labels:
        kubernetes.io/metadata.name: kube-public
    spec:
      finalizers:
        - kubernetes
    status:
      phase: Active
  - metadata:
      name: kube-system
      uid: 6da62d92-367e-4c9e-88b9-b89b55e642e9
      resourceVersion: "4"
      creationTimestamp: 2027-01-01T08:57:25Z
      labels:
        kubernetes.io/metadata.name: kube-system
    spec:
      finalizers:
        - kubernetes
    status:
      phase: Active
  - metadata:
      name: openshift-machine-api
      uid: 98c9055d-e3b7-41a9-87eb-f7d6cf299f31
      resourceVersion: "211"
      creationTimestamp: 2027-01-01T08:57:28Z
      labels:
        kubernetes.io/metadata.name: openshift-machine-api
    spec:
      finalizers:
        - kubernetes
    status:
      phase: Active
  - metadata:
      name: shop
      uid: 53ce094b-ea6e-4592-9931-da3110e6f8bd
      resourceVersion: "210"
      creationTimestamp: 2027-01-01T08:57:28Z
      labels:
        kubernetes.io/metadata.name: shop
    spec:
      finalizers:
        - kubernetes
    status:
      phase: Active
---
apiVersion: v1
kind: PodList
items:
  - metadata:
      name: postgres-0
      generateName: postgres-
      namespace: shop
      uid: 4fbdd1a2-8cdd-4796-94c0-1c3c4e1cba22
      resourceVersion: "417"
      generation: 2
      creationTimestamp: 2027-01-01T08:57:29Z
      deletionTimestamp: 2027-01-01T08:57:51Z
      deletionGracePeriodSeconds: 5
      labels:
        app: postgres
        apps.kubernetes.io/pod-index: "0"
        controller-revision-hash: postgres-685d54b89f
        statefulset.kubernetes.io/pod-name: postgres-0
      ownerReferences:
        - apiVersion: apps/v1
          kind: StatefulSet
          name: postgres
          uid: 0fa08d8b-1abe-4430-bcca-dcd8b1bb8a81
          controller: true
          blockOwnerDeletion: true
    spec:
      volumes:
        - name: data
          persistentVolumeClaim:
            claimName: data-postgres-0
      containers:
        - name: postgres
          image: postgres:16.4
          resources: {}
          volumeMounts:
            - name: data
              mountPath: /data
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
          imagePullPolicy: IfNotPresent
      restartPolicy: Always
      terminationGracePeriodSeconds: 5
      dnsPolicy: ClusterFirst
      nodeSelector:
        pool: worker
      nodeName: worker-2
      securityContext: {}
      hostname: postgres-0
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              preference:
                matchExpressions:
                  - key: kubernetes.io/hostname
                    operator: In
                    values:
                      - worker-2
      schedulerName: default-scheduler
      tolerations:
        - key: node.kubernetes.io/not-ready
          operator: Exists
          effect: NoExecute
          tolerationSeconds: 2
        - key: node.kubernetes.io/unreachable
          operator: Exists
          effect: NoExecute
          tolerationSeconds: 2
      priority: 0
      enableServiceLinks: true
      preemptionPolicy: PreemptLowerPriority
    status:
      phase: Running
      conditions:
        - type: Initialized
          status: "True"
          lastProbeTime: null
          lastTransitionTime: 2027-01-01T08:57:29Z
        - type: ContainersReady
          status: "True"
          lastProbeTime: null
          lastTransitionTime: 2027-01-01T08:57:31Z
        - type: Ready
          status: "False"
          lastProbeTime: null
          lastTransitionTime: 2027-01-01T08:57:44Z
        - type: PodScheduled
          status: "True"
          lastProbeTime: null
          lastTransitionTime: 2027-01-01T08:57:29Z
        - type: DisruptionTarget
          observedGeneration: 1
          status: "True"
          lastProbeTime: null
          lastTransitionTime: 2027-01-01T08:57:46Z
          reason: DeletionByTaintManager
          message: "Taint manager: deleting due to NoExecute taint"
      startTime: 2027-01-01T08:57:29Z
      containerStatuses:
        - name: postgres
          state:
            running:
              startedAt: 2027-01-01T08:57:31Z
          lastState: {}
          ready: true
          restartCount: 0
          image: postgres:16.4
          imageID: ""
          started: true
      qosClass: BestEffort
  - metadata:
      name: storefront-0
      generateName: storefront-
      namespace: shop
      uid: fe91604a-2adc-4c15-b32f-57b08ba579d2
      resourceVersion: "418"
      generation: 2
      creationTimestamp: 2027-01-01T08:57:28Z
      deletionTimestamp: 2027-01-01T08:57:51Z
      deletionGracePeriodSeconds: 5
      labels:
        app: storefront
        apps.kubernetes.io/pod-index: "0"
        controller-revision-hash: storefront-69b875d55f
        statefulset.kubernetes.io/pod-name: storefront-0
      ownerReferences:
        - apiVersion: apps/v1
          kind: StatefulSet
          name: storefront
          uid: b0a4cd9f-0f49-44d4-bf24-522dc93dcac9
          controller: true
          blockOwnerDeletion: true
    spec:
      containers:
        - name: storefront
          image: registry.example/storefront:1.0
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
          imagePullPolicy: IfNotPresent
      restartPolicy: Always
      terminationGracePeriodSeconds: 5
      dnsPolicy: ClusterFirst
      nodeSelector:
        pool: worker
      nodeName: worker-2
      securityContext: {}
      hostname: storefront-0
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              preference:
                matchExpressions:
                  - key: kubernetes.io/hostname
                    operator: In
                    values:
                      - worker-2
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - labelSelector:
                matchLabels:
                  app: storefront
              topologyKey: kubernetes.io/hostname
      schedulerName: default-scheduler
      tolerations:
        - key: node.kubernetes.io/not-ready
          operator: Exists
          effect: NoExecute
          tolerationSeconds: 2
        - key: node.kubernetes.io/unreachable
          operator: Exists
          effect: NoExecute
          tolerationSeconds: 2
      priority: 0
      enableServiceLinks: true
      preemptionPolicy: PreemptLowerPriority
    status:
      phase: Running
      conditions:
        - type: Initialized
          status: "True"
          lastProbeTime: null
          lastTransitionTime: 2027-01-01T08:57:28Z
        - type: ContainersReady
          status: "True"
          lastProbeTime: null
          lastTransitionTime: 2027-01-01T08:57:28Z
        - type: Ready
          status: "False"
          lastProbeTime: null
          lastTransitionTime: 2027-01-01T08:57:44Z
        - type: PodScheduled
          status: "True"
          lastProbeTime: null
          lastTransitionTime: 2027-01-01T08:57:28Z
        - type: DisruptionTarget
          observedGeneration: 1
          status: "True"
          lastProbeTime: null
          lastTransitionTime: 2027-01-01T08:57:46Z
          reason: DeletionByTaintManager
          message: "Taint manager: deleting due to NoExecute taint"
      startTime: 2027-01-01T08:57:28Z
      containerStatuses:
        - name: storefront
          state:
            running:
              startedAt: 2027-01-01T08:57:28Z
          lastState: {}
          ready: true
          restartCount: 0
          image: registry.example/storefront:1.0
          imageID: ""
          started: true
      qosClass: BestEffort
  - metadata:
      name: storefront-1
      generateName: storefront-
      namespace: shop
      uid: 908a259c-a31b-4d61-ab2b-d1c99ffaf770
      resourceVersion: "282"
      generation: 1
      creationTimestamp: 2027-01-01T08:57:28Z
      labels:
        app: storefront
        apps.kubernetes.io/pod-index: "1"
        controller-revision-hash: storefront-69b875d55f
        statefulset.kubernetes.io/pod-name: storefront-1
      ownerReferences:
        - apiVersion: apps/v1
          kind: StatefulSet
          name: storefront
          uid: b0a4cd9f-0f49-44d4-bf24-522dc93dcac9
          controller: true
          blockOwnerDeletion: true
    spec:
      containers:
        - name: storefront
          image: registry.example/storefront:1.0
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
          imagePullPolicy: IfNotPresent
      restartPolicy: Always
      terminationGracePeriodSeconds: 5
      dnsPolicy: ClusterFirst
      nodeSelector:
        pool: worker
      nodeName: worker-1
      securityContext: {}
      hostname: storefront-1
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              preference:
                matchExpressions:
                  - key: kubernetes.io/hostname
                    operator: In
                    values:
                      - worker-2
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - labelSelector:
                matchLabels:
                  app: storefront
              topologyKey: kubernetes.io/hostname
      schedulerName: default-scheduler
      tolerations:
        - key: node.kubernetes.io/not-ready
          operator: Exists
          effect: NoExecute
          tolerationSeconds: 2
        - key: node.kubernetes.io/unreachable
          operator: Exists
          effect: NoExecute
          tolerationSeconds: 2
      priority: 0
      enableServiceLinks: true
      preemptionPolicy: PreemptLowerPriority
    status:
      phase: Running
      conditions:
        - type: Initialized
          status: "True"
          lastProbeTime: null
          lastTransitionTime: 2027-01-01T08:57:28Z
        - type: ContainersReady
          status: "True"
          lastProbeTime: null
          lastTransitionTime: 2027-01-01T08:57:28Z
        - type: Ready
          status: "True"
          lastProbeTime: null
          lastTransitionTime: 2027-01-01T08:57:28Z
        - type: PodScheduled
          status: "True"
          lastProbeTime: null
          lastTransitionTime: 2027-01-01T08:57:28Z
      startTime: 2027-01-01T08:57:28Z
      containerStatuses:
        - name: storefront
          state:
            running:
              startedAt: 2027-01-01T08:57:28Z
          lastState: {}
          ready: true
          restartCount: 0
          image: registry.example/storefront:1.0
          imageID: ""
          started: true
      qosClass: BestEffort
---
apiVersion: v1
kind: EventList
items:
  - metadata:
      name: metal-1.18f6997a27b39f88
      namespace: default
      uid: 6bb14070-8eaa-472e-a075-1cc30521ca51
      resourceVersion: "345"
      creationTimestamp: 2027-01-01T08:57:31Z
    involvedObject:
      kind: Node
      name: metal-1
      uid: cc8b3842-39c5-4a58-a105-2a79836ccf54
      apiVersion: v1
    reason: RegisteredNode
    message: "Node metal-1 event: Registered Node metal-1 in Controller"
    source:
      component: node-controller
    firstTimestamp: 2027-01-01T08:57:31Z
    lastTimestamp: 2027-01-01T08:57:31Z
    count: 1
    type: Normal
    eventTime: null
    reportingComponent: node-controller
  - metadata:
      name: metal-2.18f6997a27b31a00
      namespace: default
      uid: 8d1c4c72-03d1-4523-ae08-d29b34acb0da
      resourceVersion: "343"
      creationTimestamp: 2027-01-01T08:57:31Z
    involvedObject:
      kind: Node
      name: metal-2
      uid: 66ca463d-8689-49f7-a587-2423759bc899
      apiVersion: v1
    reason: RegisteredNode
    message: "Node metal-2 event: Registered Node metal-2 in Controller"
    source:
      component: node-controller
    firstTimestamp: 2027-01-01T08:57:31Z
    lastTimestamp: 2027-01-01T08:57:31Z
    count: 1
    type: Normal
    eventTime: null
    reportingComponent: node-controller
  - metadata:
      name: metal-3.18f6997a27b38179
      namespace: default
      uid: 1517c7d8-4d63-40e7-9880-30fb25b6d469
      resourceVersion: "344"
      creationTimestamp: 2027-01-01T08:57:31Z
    involvedObject:
      kind: Node
      name: metal-3
      uid: 55c82ec9-b8e2-4a2d-b389-ded80eae6370
      apiVersion: v1
    reason: RegisteredNode
    message: "Node metal-3 event: Registered Node metal-3 in Controller"
    source:
      component: node-controller
    firstTimestamp: 2027-01-01T08:57:31Z
    lastTimestamp: 2027-01-01T08:57:31Z
    count: 1
    type: Normal
    eventTime: null
    reportingComponent: node-controller
  - metadata:
      name: worker-1.18f69979b06864b9
      namespace: default
      uid: 3203d916-0fbc-41fc-810b-06e57dbe6ea7
      resourceVersion: "286"
      creationTimestamp: 2027-01-01T08:57:29Z
    involvedObject:
      kind: Node
      name: worker-1
      uid: 24944a40-dff3-475e-b584-9dacc7c862aa
      apiVersion: v1
    reason: RegisteredNode
    message: "Node worker-1 event: Registered Node worker-1 in Controller"
    source:
      component: node-controller
    firstTimestamp: 2027-01-01T08:57:29Z
    lastTimestamp: 2027-01-01T08:57:29Z
    count: 1
    type: Normal
    eventTime: null
    reportingComponent: node-controller
  - metadata:
      name: worker-2.18f69979b0685006
      namespace: default
      uid: 3be4a607-21dc-4e50-8e35-6e23f13c3274
      resourceVersion: "285"
      creationTimestamp: 2027-01-01T08:57:29Z
    involvedObject:
      kind: Node
      name: worker-2
      uid: 7adc54dc-300b-4684-8624-ca6e4408d0c6
      apiVersion: v1
    reason: RegisteredNode
    message: "Node worker-2 event: Registered Node worker-2 in Controller"
    source:
      component: node-controller
    firstTimestamp: 2027-01-01T08:57:29Z
    lastTimestamp: 2027-01-01T08:57:29Z
    count: 1
    type: Normal
    eventTime: null
    reportingComponent: node-controller
  - metadata:
      name: worker-2.18f6997d3c728f07
      namespace: default
      uid: 5b8e2feb-6932-4123-94fc-95f6fc1668d6
      resourceVersion: "395"
      creationTimestamp: 2027-01-01T08:57:44Z
    involvedObject:
      kind: Node
      name: worker-2
      uid: 7adc54dc-300b-4684-8624-ca6e4408d0c6
      apiVersion: v1
    reason: NodeNotReady
    message: "Node worker-2 status is now: NodeNotReady"
    source:
      component: node-controller
    firstTimestamp: 2027-01-01T08:57:44Z
    lastTimestamp: 2027-01-01T08:57:44Z
    count: 1
    type: Normal
    eventTime: null
    reportingComponent: node-controller
  - metadata:
      name: worker-2.5b35589c-cc74-4e5b-bbce-6dd6a2a44f18
      namespace: default
      uid: 378f2924-29b8-429b-bec9-88f7d235a859
      resourceVersion: "354"
      creationTimestamp: 2027-01-01T08:57:31Z
    involvedObject:
      kind: Node
      name: worker-2
      uid: worker-2
    reason: Rebooted
    message: "Node worker-2 has been rebooted, boot id:
      5b35589c-cc74-4e5b-bbce-6dd6a2a44f18"
    source:
      component: kubelet
      host: worker-2
    firstTimestamp: 2027-01-01T08:57:31Z
    lastTimestamp: 2027-01-01T08:57:31Z
    type: Warning
    eventTime: null
    reportingComponent: ""
  - metadata:
      name: worker-3.18f69979b066cc3a
      namespace: default
      uid: ccbcc249-d6ba-4d63-9a53-85a4cd3b5ba5
      resourceVersion: "284"
      creationTimestamp: 2027-01-01T08:57:29Z
    involvedObject:
      kind: Node
      name: worker-3
      uid: e430773c-6c22-4b5a-85d4-c2aa93b313ee
      apiVersion: v1
    reason: RegisteredNode
    message: "Node worker-3 event: Registered Node worker-3 in Controller"
    source:
      component: node-controller
    firstTimestamp: 2027-01-01T08:57:29Z
    lastTimestamp: 2027-01-01T08:57:29Z
    count: 1
    type: Normal
    eventTime: null
    reportingComponent: node-controller
  - metadata:
      name: postgres-0.18f699799c81d10d
      namespace: shop
      uid: 26e2fb44-62cf-4efe-be85-c7d249f7cbc5
      resourceVersion: "268"
      creationTimestamp: 2027-01-01T08:57:28Z
    involvedObject:
      kind: Pod
      namespace: shop
      name: postgres-0
      uid: 51af4e21-d348-4b12-b3bc-5bd96fd6ff84
      apiVersion: v1
      resourceVersion: "256"
    reason: Scheduled
    message: Successfully assigned shop/postgres-0 to worker-2
    source: {}
    firstTimestamp: null
    lastTimestamp: null
    type: Normal
    eventTime: 2027-01-01T08:57:28.776935Z
    action: Binding
    reportingComponent: default-scheduler
  - metadata:
      name: postgres-0.18f69979bed1b320
      namespace: shop
      uid: 69f733e5-08f8-417e-abff-c634d0e1ebdb
      resourceVersion: "287"
      creationTimestamp: 2027-01-01T08:57:29Z
    involvedObject:
      kind: Pod
      namespace: shop
      name: postgres-0
      uid: 51af4e21-d348-4b12-b3bc-5bd96fd6ff84
      apiVersion: v1
      resourceVersion: "263"
    reason: SuccessfulAttachVolume
    message: 'AttachVolume.Attach succeeded for volume
      "pvc-5cd394d3-ae27-4a5d-b120-8f20d3830fd3" '
    source:
      component: attachdetach-controller
    firstTimestamp: 2027-01-01T08:57:29Z
    lastTimestamp: 2027-01-01T08:57:29Z
    count: 1
    type: Normal
    eventTime: null
    reportingComponent: attachdetach-controller
  - metadata:
      name: postgres-0.18f69979dbde3a8d
      namespace: shop
      uid: e48ce039-f26f-4a06-8891-4f4aceb0baa9
      resourceVersion: "308"
      creationTimestamp: 2027-01-01T08:57:29Z
    involvedObject:
      kind: Pod
      namespace: shop
      name: postgres-0
      uid: 4fbdd1a2-8cdd-4796-94c0-1c3c4e1cba22
      apiVersion: v1
      resourceVersion: "304"
    reason: Scheduled
    message: Successfully assigned shop/postgres-0 to worker-2
    source: {}
    firstTimestamp: null
    lastTimestamp: null
    type: Normal
    eventTime: 2027-01-01T08:57:29.839954Z
    action: Binding
    reportingComponent: default-scheduler
  - metadata:
      name: postgres-0.18f6997a204c7867
      namespace: shop
      uid: 3bd87301-7828-447f-9050-07c7b4014ce5
      resourceVersion: "341"
      creationTimestamp: 2027-01-01T08:57:30Z
    involvedObject:
      kind: Pod
      namespace: shop
      name: postgres-0
      uid: 4fbdd1a2-8cdd-4796-94c0-1c3c4e1cba22
      apiVersion: v1
      resourceVersion: "305"
    reason: SuccessfulAttachVolume
    message: 'AttachVolume.Attach succeeded for volume
      "pvc-5cd394d3-ae27-4a5d-b120-8f20d3830fd3" '
    source:
      component: attachdetach-controller
    firstTimestamp: 2027-01-01T08:57:30Z
    lastTimestamp: 2027-01-01T08:57:30Z
    count: 1
    type: Normal
    eventTime: null
    reportingComponent: attachdetach-controller
  - metadata:
      name: postgres-0.18f6997d3d583114
      namespace: shop
      uid: 0b433ad6-3e8e-435f-ab2a-b5ac31d211e1
      resourceVersion: "402"
      creationTimestamp: 2027-01-01T08:57:44Z
    involvedObject:
      kind: Pod
      namespace: shop
      name: postgres-0
      uid: 4fbdd1a2-8cdd-4796-94c0-1c3c4e1cba22
      apiVersion: v1
      resourceVersion: "347"
    reason: NodeNotReady
    message: Node is not ready
    source:
      component: node-controller
    firstTimestamp: 2027-01-01T08:57:44Z
    lastTimestamp: 2027-01-01T08:57:44Z
    count: 1
    type: Warning
    eventTime: null
    reportingComponent: node-controller
  - metadata:
      name: postgres-0.18f6997db946daf0
      namespace: shop
      uid: 8b21f8e8-e73d-40a4-a5ce-28ba92eead98
      resourceVersion: "413"
      creationTimestamp: 2027-01-01T08:57:46Z
    involvedObject:
      kind: Pod
      namespace: shop
      name: postgres-0
      apiVersion: v1
    reason: TaintManagerEviction
    message: Marking for deletion Pod shop/postgres-0
    source:
      component: taint-eviction-controller
    firstTimestamp: 2027-01-01T08:57:46Z
    lastTimestamp: 2027-01-01T08:57:46Z
    count: 1
    type: Normal
    eventTime: null
    reportingComponent: taint-eviction-controller
  - metadata:
      name: postgres.18f699799b0adf19
      namespace: shop
      uid: fdd0a5a1-b4c3-460a-84f9-9c750a442ca7
      resourceVersion: "309"
      creationTimestamp: 2027-01-01T08:57:28Z
    involvedObject:
      kind: StatefulSet
      namespace: shop
      name: postgres
      uid: 0fa08d8b-1abe-4430-bcca-dcd8b1bb8a81
      apiVersion: apps/v1
      resourceVersion: "249"
    reason: SuccessfulCreate
    message: create Pod postgres-0 in StatefulSet postgres successful
    source:
      component: statefulset-controller
    firstTimestamp: 2027-01-01T08:57:28Z
    lastTimestamp: 2027-01-01T08:57:29Z
    count: 2
    type: Normal
    eventTime: null
    reportingComponent: statefulset-controller
  - metadata:
      name: postgres.18f69979cf1833f1
      namespace: shop
      uid: 7faefd6a-52d3-4740-836c-0e690a43c019
      resourceVersion: "295"
      creationTimestamp: 2027-01-01T08:57:29Z
    involvedObject:
      kind: StatefulSet
      namespace: shop
      name: postgres
      uid: 0fa08d8b-1abe-4430-bcca-dcd8b1bb8a81
      apiVersion: apps/v1
      resourceVersion: "291"
    reason: SuccessfulDelete
    message: delete Pod postgres-0 in StatefulSet postgres successful
    source:
      component: statefulset-controller
    firstTimestamp: 2027-01-01T08:57:29Z
    lastTimestamp: 2027-01-01T08:57:29Z
    count: 1
    type: Normal
    eventTime: null
    reportingComponent: statefulset-controller
  - metadata:
      name: storefront-0.18f699799c7d617d
      namespace: shop
      uid: 60c19634-5437-400d-9252-657a8bfb2c11
      resourceVersion: "269"
      creationTimestamp: 2027-01-01T08:57:28Z
    involvedObject:
      kind: Pod
      namespace: shop
      name: storefront-0
      uid: fe91604a-2adc-4c15-b32f-57b08ba579d2
      apiVersion: v1
      resourceVersion: "258"
    reason: Scheduled
    message: Successfully assigned shop/storefront-0 to worker-2
    source: {}
    firstTimestamp: null
    lastTimestamp: null
    type: Normal
    eventTime: 2027-01-01T08:57:28.776629Z
    action: Binding
    reportingComponent: default-scheduler
  - metadata:
      name: storefront-0.18f6997d3cccda35
      namespace: shop
      uid: 26fb2889-c1b6-448c-b4d2-3d9b9671a2c4
      resourceVersion: "399"
      creationTimestamp: 2027-01-01T08:57:44Z
    involvedObject:
      kind: Pod
      namespace: shop
      name: storefront-0
      uid: fe91604a-2adc-4c15-b32f-57b08ba579d2
      apiVersion: v1
      resourceVersion: "274"
    reason: NodeNotReady
    message: Node is not ready
    source:
      component: node-controller
    firstTimestamp: 2027-01-01T08:57:44Z
    lastTimestamp: 2027-01-01T08:57:44Z
    count: 1
    type: Warning
    eventTime: null
    reportingComponent: node-controller
  - metadata:
      name: storefront-0.18f6997db94c45de
      namespace: shop
      uid: 0fbc0a47-bf73-45c1-9031-6884d8594456
      resourceVersion: "414"
      creationTimestamp: 2027-01-01T08:57:46Z
    involvedObject:
      kind: Pod
      namespace: shop
      name: storefront-0
      apiVersion: v1
    reason: TaintManagerEviction
    message: Marking for deletion Pod shop/storefront-0
    source:
      component: taint-eviction-controller
    firstTimestamp: 2027-01-01T08:57:46Z
    lastTimestamp: 2027-01-01T08:57:46Z
    count: 1
    type: Normal
    eventTime: null
    reportingComponent: taint-eviction-controller
  - metadata:
      name: storefront-1.18f69979a4c2769e
      namespace: shop
      uid: 246e21fb-18b4-465a-b56f-c713826c141d
      resourceVersion: "279"
      creationTimestamp: 2027-01-01T08:57:28Z
    involvedObject:
      kind: Pod
      namespace: shop
      name: storefront-1
      uid: 908a259c-a31b-4d61-ab2b-d1c99ffaf770
      apiVersion: v1
      resourceVersion: "275"
    reason: Scheduled
    message: Successfully assigned shop/storefront-1 to worker-1
    source: {}
    firstTimestamp: null
    lastTimestamp: null
    type: Normal
    eventTime: 2027-01-01T08:57:28.915383Z
    action: Binding
    reportingComponent: default-scheduler
  - metadata:
      name: storefront.18f699799ba19582
      namespace: shop
      uid: 290d49bc-e352-4467-86d8-0394d223b907
      resourceVersion: "266"
      creationTimestamp: 2027-01-01T08:57:28Z
    involvedObject:
      kind: StatefulSet
      namespace: shop
      name: storefront
      uid: b0a4cd9f-0f49-44d4-bf24-522dc93dcac9
      apiVersion: apps/v1
      resourceVersion: "251"
    reason: SuccessfulCreate
    message: create Pod storefront-0 in StatefulSet storefront successful
    source:
      component: statefulset-controller
    firstTimestamp: 2027-01-01T08:57:28Z
    lastTimestamp: 2027-01-01T08:57:28Z
    count: 1
    type: Normal
    eventTime: null
    reportingComponent: statefulset-controller
  - metadata:
      name: storefront.18f69979a3e1d2e5
      namespace: shop
      uid: 0789c4a1-1f92-4e6c-bef1-9dbe5e98dead
      resourceVersion: "277"
      creationTimestamp: 2027-01-01T08:57:28Z
    involvedObject:
      kind: StatefulSet
      namespace: shop
      name: storefront
      uid: b0a4cd9f-0f49-44d4-bf24-522dc93dcac9
      apiVersion: apps/v1
      resourceVersion: "267"
    reason: SuccessfulCreate
    message: create Pod storefront-1 in StatefulSet storefront successful
    source:
      component: statefulset-controller
    firstTimestamp: 2027-01-01T08:57:28Z
    lastTimestamp: 2027-01-01T08:57:28Z
    count: 1
    type: Normal
    eventTime: null
    reportingComponent: statefulset-controller
---
apiVersion: v1
kind: PersistentVolumeList
items:
  - metadata:
      name: pvc-5cd394d3-ae27-4a5d-b120-8f20d3830fd3
      uid: 1de0e09b-59db-43ae-b189-644ff5491349
      resourceVersion: "244"
      creationTimestamp: 2027-01-01T08:57:28Z
      annotations:
        pv.kubernetes.io/provisioned-by: ebs.csi.aws.com
      finalizers:
        - kubernetes.io/pv-protection
    spec:
      capacity:
        storage: 20Gi
      csi:
        driver: ebs.csi.aws.com
        volumeHandle: vol-0fa1428a848c4a739
      accessModes:
        - ReadWriteOnce
      claimRef:
        kind: PersistentVolumeClaim
        namespace: shop
        name: data-postgres-0
        uid: 6d1cb445-497c-4dcc-83c6-066144a49282
        apiVersion: v1
        resourceVersion: "241"
      persistentVolumeReclaimPolicy: Delete
      storageClassName: ebs.csi.aws.com
      volumeMode: Filesystem
    status:
      phase: Bound
      lastPhaseTransitionTime: 2027-01-01T08:57:28Z
---
apiVersion: v1
kind: PersistentVolumeClaimList
items:
  - metadata:
      name: data-postgres-0
      namespace: shop
      uid: 6d1cb445-497c-4dcc-83c6-066144a49282
      resourceVersion: "247"
      creationTimestamp: 2027-01-01T08:57:28Z
      annotations:
        pv.kubernetes.io/bind-completed: yes
      finalizers:
        - kubernetes.io/pvc-protection
    spec:
      accessModes:
        - ReadWriteOnce
      resources:
        requests:
          storage: 20Gi
      volumeName: pvc-5cd394d3-ae27-4a5d-b120-8f20d3830fd3
      storageClassName: ebs.csi.aws.com
      volumeMode: Filesystem
    status:
      phase: Bound
      accessModes:
        - ReadWriteOnce
      capacity:
        storage: 20Gi
---
apiVersion: storage.k8s.io/v1
kind: VolumeAttachmentList
items:
  - metadata:
      name: csi-4284e088d1990c9878384ad709af198e67e9bee533b26779b4d45036df348338
      uid: 2de6ffe8-7445-44ea-b86f-287de911974d
      resourceVersion: "332"
      creationTimestamp: 2027-01-01T08:57:30Z
      finalizers:
        - external-attacher/ebs-csi-aws-com
    spec:
      attacher: ebs.csi.aws.com
      source:
        persistentVolumeName: pvc-5cd394d3-ae27-4a5d-b120-8f20d3830fd3
      nodeName: worker-2
    status:
      attached: true
---
apiVersion: storage.k8s.io/v1
kind: StorageClassList
items:
  - metadata:
      name: ebs.csi.aws.com
      uid: 69237c6b-279e-4101-97e7-eb70fe512ffb
      resourceVersion: "236"
      creationTimestamp: 2027-01-01T08:57:28Z
    provisioner: ebs.csi.aws.com
    reclaimPolicy: Delete
    volumeBindingMode: Immediate
---
apiVersion: storage.k8s.io/v1
kind: CSIDriverList
items:
  - metadata:
      name: ebs.csi.aws.com
      uid: 9f3df5a1-38f9-4f25-9394-3c56411c3330
      resourceVersion: "234"
      creationTimestamp: 2027-01-01T08:57:28Z
    spec:
      attachRequired: true
      podInfoOnMount: false
      volumeLifecycleModes:
        - Persistent
      storageCapacity: false
      fsGroupPolicy: ReadWriteOnceWithFSType
      requiresRepublish: false
      seLinuxMount: false
---
apiVersion: storage.k8s.io/v1
kind: CSINodeList
items: []
---
apiVersion: apps/v1
kind: DeploymentList
items: []
---
apiVersion: apps/v1
kind: ReplicaSetList
items: []
---
apiVersion: apps/v1
kind: StatefulSetList
items:
  - metadata:
      name: postgres
      namespace: shop
      uid: 0fa08d8b-1abe-4430-bcca-dcd8b1bb8a81
      resourceVersion: "420"
      generation: 2
      creationTimestamp: 2027-01-01T08:57:28Z
      annotations:
        kubernetes.io/change-cause: minor upgrade
    spec:
      replicas: 1
      selector:
        matchLabels:
          app: postgres
      template:
        metadata:
          labels:
            app: postgres
        spec:
          volumes:
            - name: data
              persistentVolumeClaim:
                claimName: data-postgres-0
          containers:
            - name: postgres
              image: postgres:16.4
              resources: {}
              volumeMounts:
                - name: data
                  mountPath: /data
              terminationMessagePath: /dev/termination-log
              terminationMessagePolicy: File
              imagePullPolicy: IfNotPresent
          restartPolicy: Always
          terminationGracePeriodSeconds: 5
          dnsPolicy: ClusterFirst
          nodeSelector:
            pool: worker
          securityContext: {}
          affinity:
            nodeAffinity:
              preferredDuringSchedulingIgnoredDuringExecution:
                - weight: 100
                  preference:
                    matchExpressions:
                      - key: kubernetes.io/hostname
                        operator: In
                        values:
                          - worker-2
          schedulerName: default-scheduler
      serviceName: ""
      podManagementPolicy: OrderedReady
      updateStrategy:
        type: RollingUpdate
        rollingUpdate:
          partition: 0
      revisionHistoryLimit: 10
      persistentVolumeClaimRetentionPolicy:
        whenDeleted: Retain
        whenScaled: Retain
    status:
      observedGeneration: 2
      replicas: 1
      currentRevision: postgres-685d54b89f
      updateRevision: postgres-685d54b89f
      collisionCount: 0
      availableReplicas: 0
  - metadata:
      name: storefront
      namespace: shop
      uid: b0a4cd9f-0f49-44d4-bf24-522dc93dcac9
      resourceVersion: "419"
      generation: 1
      creationTimestamp: 2027-01-01T08:57:28Z
    spec:
      replicas: 2
      selector:
        matchLabels:
          app: storefront
      template:
        metadata:
          labels:
            app: storefront
        spec:
          containers:
            - name: storefront
              image: registry.example/storefront:1.0
              resources: {}
              terminationMessagePath: /dev/termination-log
              terminationMessagePolicy: File
              imagePullPolicy: IfNotPresent
          restartPolicy: Always
          terminationGracePeriodSeconds: 5
          dnsPolicy: ClusterFirst
          nodeSelector:
            pool: worker
          securityContext: {}
          affinity:
            nodeAffinity:
              preferredDuringSchedulingIgnoredDuringExecution:
                - weight: 100
                  preference:
                    matchExpressions:
                      - key: kubernetes.io/hostname
                        operator: In
                        values:
                          - worker-2
            podAntiAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                - labelSelector:
                    matchLabels:
                      app: storefront
                  topologyKey: kubernetes.io/hostname
          schedulerName: default-scheduler
      serviceName: ""
      podManagementPolicy: OrderedReady
      updateStrategy:
        type: RollingUpdate
        rollingUpdate:
          partition: 0
      revisionHistoryLimit: 10
      persistentVolumeClaimRetentionPolicy:
        whenDeleted: Retain
        whenScaled: Retain
    status:
      observedGeneration: 1
      replicas: 2
      readyReplicas: 1
      currentReplicas: 1
      updatedReplicas: 1
      currentRevision: storefront-69b875d55f
      updateRevision: storefront-69b875d55f
      collisionCount: 0
      availableReplicas: 1
---
apiVersion: apps/v1
kind: DaemonSetList
items: []
---
apiVersion: batch/v1
kind: JobList
items: []
---
apiVersion: policy/v1
kind: PodDisruptionBudgetList
items: []
---
apiVersion: apiregistration.k8s.io/v1
kind: APIServiceList
items: []
---
apiVersion: coordination.k8s.io/v1
kind: LeaseList
items: []
---
apiVersion: batch/v1
kind: CronJobList
items: []
---
apiVersion: v1
kind: ResourceQuotaList
items: []
---
apiVersion: v1
kind: ServiceList
items:
  - metadata:
      name: kubernetes
      namespace: default
      uid: a95a331b-70e9-4b55-aa53-90d9ba5cc134
      resourceVersion: "197"
      creationTimestamp: 2027-01-01T08:57:27Z
      labels:
        component: apiserver
        provider: kubernetes
    spec:
      ports:
        - name: https
          protocol: TCP
          port: 443
          targetPort: 16132
      clusterIP: 10.96.0.1
      clusterIPs:
        - 10.96.0.1
      type: ClusterIP
      sessionAffinity: None
      ipFamilies:
        - IPv4
      ipFamilyPolicy: SingleStack
      internalTrafficPolicy: Cluster
    status:
      loadBalancer: {}
  - metadata:
      name: storefront
      namespace: shop
      uid: d1a8eefa-8a73-4f49-9a02-02ebb37c485d
      resourceVersion: "254"
      creationTimestamp: 2027-01-01T08:57:28Z
    spec:
      ports:
        - protocol: TCP
          port: 80
          targetPort: 80
      selector:
        app: storefront
      clusterIP: 10.96.0.202
      clusterIPs:
        - 10.96.0.202
      type: ClusterIP
      sessionAffinity: None
      ipFamilies:
        - IPv4
      ipFamilyPolicy: SingleStack
      internalTrafficPolicy: Cluster
    status:
      loadBalancer: {}
---
apiVersion: networking.k8s.io/v1
kind: IngressList
items:
  - metadata:
      name: storefront
      namespace: shop
      uid: d0ce9a89-aa93-41ae-8975-f242377d4481
      resourceVersion: "250"
      generation: 1
      creationTimestamp: 2027-01-01T08:57:28Z
    spec:
      defaultBackend:
        service:
          name: storefront
          port:
            number: 80
      rules:
        - host: shop.example.com
    status:
      loadBalancer: {}
---
apiVersion: apps/v1
kind: ControllerRevisionList
items:
  - metadata:
      name: postgres-685d54b89f
      namespace: shop
      uid: d08cfb64-48ca-4f70-99c4-cd18b9bcfc11
      resourceVersion: "292"
      creationTimestamp: 2027-01-01T08:57:29Z
      labels:
        app: postgres
        controller.kubernetes.io/hash: 685d54b89f
      annotations:
        kubernetes.io/change-cause: minor upgrade
      ownerReferences:
        - apiVersion: apps/v1
          kind: StatefulSet
          name: postgres
          uid: 0fa08d8b-1abe-4430-bcca-dcd8b1bb8a81
          controller: true
          blockOwnerDeletion: true
    data:
      spec:
        template:
          $patch: replace
          metadata:
            labels:
              app: postgres
          spec:
            affinity:
              nodeAffinity:
                preferredDuringSchedulingIgnoredDuringExecution:
                  - preference:
                      matchExpressions:
                        - key: kubernetes.io/hostname
                          operator: In
                          values:
                            - worker-2
                    weight: 100
            containers:
              - image: postgres:16.4
                imagePullPolicy: IfNotPresent
                name: postgres
                resources: {}
                terminationMessagePath: /dev/termination-log
                terminationMessagePolicy: File
                volumeMounts:
                  - mountPath: /data
                    name: data
            dnsPolicy: ClusterFirst
            nodeSelector:
              pool: worker
            restartPolicy: Always
            schedulerName: default-scheduler
            securityContext: {}
            terminationGracePeriodSeconds: 5
            volumes:
              - name: data
                persistentVolumeClaim:
                  claimName: data-postgres-0
    revision: 2
  - metadata:
      name: postgres-6d9fd8cd6b
      namespace: shop
      uid: 3cef09a9-e0d6-4534-80a0-87d8cd7396f3
      resourceVersion: "253"
      creationTimestamp: 2027-01-01T08:57:28Z
      labels:
        app: postgres
        controller.kubernetes.io/hash: 6d9fd8cd6b
      ownerReferences:
        - apiVersion: apps/v1
          kind: StatefulSet
          name: postgres
          uid: 0fa08d8b-1abe-4430-bcca-dcd8b1bb8a81
          controller: true
          blockOwnerDeletion: true
    data:
      spec:
        template:
          $patch: replace
          metadata:
            labels:
              app: postgres
          spec:
            affinity:
              nodeAffinity:
                preferredDuringSchedulingIgnoredDuringExecution:
                  - preference:
                      matchExpressions:
                        - key: kubernetes.io/hostname
                          operator: In
                          values:
                            - worker-2
                    weight: 100
            containers:
              - image: postgres:16.3
                imagePullPolicy: IfNotPresent
                name: postgres
                resources: {}
                terminationMessagePath: /dev/termination-log
                terminationMessagePolicy: File
                volumeMounts:
                  - mountPath: /data
                    name: data
            dnsPolicy: ClusterFirst
            nodeSelector:
              pool: worker
            restartPolicy: Always
            schedulerName: default-scheduler
            securityContext: {}
            terminationGracePeriodSeconds: 5
            volumes:
              - name: data
                persistentVolumeClaim:
                  claimName: data-postgres-0
    revision: 1
  - metadata:
      name: storefront-69b875d55f
      namespace: shop
      uid: 885d519e-e4e8-43b1-9bd5-0002103e57c5
      resourceVersion: "255"
      creationTimestamp: 2027-01-01T08:57:28Z
      labels:
        app: storefront
        controller.kubernetes.io/hash: 69b875d55f
      ownerReferences:
        - apiVersion: apps/v1
          kind: StatefulSet
          name: storefront
          uid: b0a4cd9f-0f49-44d4-bf24-522dc93dcac9
          controller: true
          blockOwnerDeletion: true
    data:
      spec:
        template:
          $patch: replace
          metadata:
            labels:
              app: storefront
          spec:
            affinity:
              nodeAffinity:
                preferredDuringSchedulingIgnoredDuringExecution:
                  - preference:
                      matchExpressions:
                        - key: kubernetes.io/hostname
                          operator: In
                          values:
                            - worker-2
                    weight: 100
              podAntiAffinity:
                requiredDuringSchedulingIgnoredDuringExecution:
                  - labelSelector:
                      matchLabels:
                        app: storefront
                    topologyKey: kubernetes.io/hostname
            containers:
              - image: registry.example/storefront:1.0
                imagePullPolicy: IfNotPresent
                name: storefront
                resources: {}
                terminationMessagePath: /dev/termination-log
                terminationMessagePolicy: File
            dnsPolicy: ClusterFirst
            nodeSelector:
              pool: worker
            restartPolicy: Always
            schedulerName: default-scheduler
            securityContext: {}
            terminationGracePeriodSeconds: 5
    revision: 1
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfigurationList
items: []
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfigurationList
items: []
---
apiVersion: certificates.k8s.io/v1
kind: CertificateSigningRequestList
items: []
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinitionList
items:
  - metadata:
      name: baremetalhosts.metal3.io
      uid: e87f8dd2-88f9-48b5-b2be-690e9e1cece0
      resourceVersion: "239"
      generation: 1
      creationTimestamp: 2027-01-01T08:57:28Z
    spec:
      group: metal3.io
      names:
        plural: baremetalhosts
        singular: baremetalhost
        kind: BareMetalHost
        listKind: BareMetalHostList
      scope: Namespaced
      versions:
        - name: v1alpha1
          served: true
          storage: true
          schema:
            openAPIV3Schema:
              type: object
              x-kubernetes-preserve-unknown-fields: true
      conversion:
        strategy: None
    status:
      conditions:
        - type: NamesAccepted
          status: "True"
          lastTransitionTime: 2027-01-01T08:57:28Z
          reason: NoConflicts
          message: no conflicts found
        - type: Established
          status: "True"
          lastTransitionTime: 2027-01-01T08:57:28Z
          reason: InitialNamesAccepted
          message: the initial names have been accepted
      acceptedNames:
        plural: baremetalhosts
        singular: baremetalhost
        kind: BareMetalHost
        listKind: BareMetalHostList
      storedVersions:
        - v1alpha1
  - metadata:
      name: machines.machine.openshift.io
      uid: 855ada7e-0d3c-4788-9583-776466668a9a
      resourceVersion: "232"
      generation: 1
      creationTimestamp: 2027-01-01T08:57:28Z
    spec:
      group: machine.openshift.io
      names:
        plural: machines
        singular: machine
        kind: Machine
        listKind: MachineList
      scope: Namespaced
      versions:
        - name: v1beta1
          served: true
          storage: true
          schema:
            openAPIV3Schema:
              type: object
              x-kubernetes-preserve-unknown-fields: true
      conversion:
        strategy: None
    status:
      conditions:
        - type: NamesAccepted
          status: "True"
          lastTransitionTime: 2027-01-01T08:57:28Z
          reason: NoConflicts
          message: no conflicts found
        - type: Established
          status: "True"
          lastTransitionTime: 2027-01-01T08:57:28Z
          reason: InitialNamesAccepted
          message: the initial names have been accepted
      acceptedNames:
        plural: machines
        singular: machine
        kind: Machine
        listKind: MachineList
      storedVersions:
        - v1beta1
---
apiVersion: machine.openshift.io/v1beta1
kind: MachineList
items:
  - apiVersion: machine.openshift.io/v1beta1
    kind: Machine
    metadata:
      annotations:
        metal3.io/BareMetalHost: openshift-machine-api/blade-1
      creationTimestamp: 2027-01-01T08:57:30Z
      generation: 1
      name: rack-a-metal-1
      namespace: openshift-machine-api
      resourceVersion: "320"
      uid: 80129c0c-6515-4e69-9ecf-538687927f4f
    spec:
      providerID: baremetalhost:///openshift-machine-api/blade-1/32c76cff-817c-4f82-b7f0-77b23331c42d
    status:
      nodeRef:
        kind: Node
        name: metal-1
      phase: Running
  - apiVersion: machine.openshift.io/v1beta1
    kind: Machine
    metadata:
      annotations:
        metal3.io/BareMetalHost: openshift-machine-api/blade-2
      creationTimestamp: 2027-01-01T08:57:30Z
      generation: 1
      name: rack-a-metal-2
      namespace: openshift-machine-api
      resourceVersion: "318"
      uid: 19f37ceb-fb2d-4938-9c43-1bbbf0dc5619
    spec:
      providerID: baremetalhost:///openshift-machine-api/blade-2/cffa919e-8760-4564-adfb-26e42522dcba
    status:
      nodeRef:
        kind: Node
        name: metal-2
      phase: Running
---
apiVersion: cluster.x-k8s.io/v1
kind: MachineList
items: []
---
apiVersion: metal3.io/v1alpha1
kind: BareMetalHostList
items:
  - apiVersion: metal3.io/v1alpha1
    kind: BareMetalHost
    metadata:
      creationTimestamp: 2027-01-01T08:57:30Z
      generation: 1
      name: blade-1
      namespace: openshift-machine-api
      resourceVersion: "317"
      uid: 32c76cff-817c-4f82-b7f0-77b23331c42d
    spec:
      consumerRef:
        apiVersion: machine.openshift.io/v1beta1
        kind: Machine
        name: rack-a-metal-1
        namespace: openshift-machine-api
      online: true
    status:
      poweredOn: true
      provisioning:
        state: provisioned
  - apiVersion: metal3.io/v1alpha1
    kind: BareMetalHost
    metadata:
      creationTimestamp: 2027-01-01T08:57:30Z
      generation: 1
      name: blade-2
      namespace: openshift-machine-api
      resourceVersion: "315"
      uid: cffa919e-8760-4564-adfb-26e42522dcba
    spec:
      consumerRef:
        apiVersion: machine.openshift.io/v1beta1
        kind: Machine
        name: rack-a-metal-2
        namespace: openshift-machine-api
      online: true
    status:
      poweredOn: true
      provisioning:
        state: provisioned
---
apiVersion: karpenter.sh/v1
kind: NodeClaimList
items: []
